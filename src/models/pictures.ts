/** Where the pictures of a conversation go in a request. */
import type { Image, Message } from "../protocol/conversation.ts";

export function imagesOf(message: Message): Image[] {
  return message.role === "assistant" ? [] : message.images ?? [];
}

/** For a model that cannot see, such as one that a run has escalated to. Its server would refuse the request. */
export function withoutImages(messages: Message[]): Message[] {
  return messages.map((message) =>
    imagesOf(message).length === 0
      ? message
      : { ...message, images: undefined, text: `${message.text}\n(A picture is left out, because you cannot see.)` }
  );
}

/**
 * For an API that takes pictures only from the user. Those of tools move to a message of their own, after the last
 * result of the turn, since nothing may come between the results.
 */
export function withImagesFromUser(messages: Message[]): Message[] {
  const waiting: Extract<Message, { role: "tool" }>[] = [];
  return messages.flatMap((message, index): Message[] => {
    if (message.role !== "tool") return [message];
    if (message.images?.length) waiting.push(message);
    const result = { ...message, images: undefined };
    if (messages[index + 1]?.role === "tool" || waiting.length === 0) return [result];
    const sources = waiting.map(({ name, callId }) => `${name} (${callId})`).join(", ");
    const text = `These pictures are the output of ${sources}. They are not from the user.`;
    return [result, { role: "user", text, images: waiting.splice(0).flatMap(imagesOf) }];
  });
}

import type { Aids } from "../protocol/aids.ts";

export type VoteRule = NonNullable<Aids["vote"]>;

export interface Ballot<T> {
  /** Ballots with the same choice agree. One with none is spoilt. */
  choice?: string;
  candidate: T;
  /** No further ballot can be had. */
  last?: boolean;
}

export interface Tally<T> {
  /** The earliest of those with the most votes. */
  leader?: T;
  votes: number;
  /** How far the leader is ahead of the next. */
  lead: number;
  candidates: T[];
}

/** Takes ballots until a choice is far enough ahead, can no longer be caught, or the rule allows no more. */
export async function vote<T>(rule: VoteRule, cast: (turn: number) => Promise<Ballot<T>>): Promise<Tally<T>> {
  const ballots: Ballot<T>[] = [];
  while (true) {
    ballots.push(await cast(ballots.length + 1));
    const valid = ballots.filter(({ choice }) => choice !== undefined);
    const [first = [], second = []] = [...Map.groupBy(valid, ({ choice }) => choice).values()]
      .sort((a, b) => b.length - a.length);
    const lead = first.length - second.length;
    const left = ballots.at(-1)?.last ? 0 : Math.min(rule.maxSamples - valid.length, rule.maxCalls - ballots.length);
    if (left <= 0 || lead >= rule.lead || lead > left && first.length > 1) {
      const candidates = ballots.map(({ candidate }) => candidate);
      return { leader: first[0]?.candidate, votes: first.length, lead, candidates };
    }
  }
}

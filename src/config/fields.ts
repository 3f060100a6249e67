/** Kinds of value that settings, projects and plans share. Each message completes a sentence about the value. */

import * as z from "zod";

export const Text = z.string().trim().min(1);
export const Count = z.int().min(1);
export const Usd = z.number().min(0);

/** A timer cannot wait much longer than this. */
export const Seconds = z.number().positive().max(2_000_000);

export const Word = Text.regex(/^[A-Za-z0-9][\w.-]{0,63}$/, "must be one word of letters, digits, _, . and -");

export const VariableName = Text.regex(
  /^[A-Za-z_]\w*$/,
  "must be the name of a variable, such as SHOP_TOKEN, not its value",
);

export const HttpUrl = Text.refine(
  (text) => /^https?:\/\/\S+$/i.test(text) && URL.canParse(text),
  "must be a URL that starts with http:// or https://",
);

export const Host = Text.refine(
  (text) =>
    /^((\*\.)?[\p{L}\p{N}_][\p{L}\p{N}_.-]*|\[[\da-f:.]+\])(:[1-9]\d*)?$/iu.test(text) &&
    !/\.\.|^\*\.[\d.:]+$/.test(text) && URL.canParse(`http://${text.replace(/^\*\./, "")}`),
  "must be a host with no scheme or path, such as api.example.com or localhost:8080",
);

import { think } from "./think.ts";

export const createTool = think;

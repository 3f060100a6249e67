import { deleteFile } from "./files/delete.ts";
import { editFile } from "./files/edit.ts";
import { listFiles } from "./files/list.ts";
import { readFile } from "./files/read.ts";
import { writeFile } from "./files/write.ts";
import type { Tool } from "./tool.ts";

export const fileTools: Tool[] = [readFile, listFiles, writeFile, editFile, deleteFile];

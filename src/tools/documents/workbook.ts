/** Each sheet as CSV. Values are exact and dates are ISO 8601, whatever format and locale the sheet shows them in. */
import { type CellObject, CFB, read, set_cptable, SSF, utils, type WorkSheet } from "@e965/xlsx";
import * as codePages from "@e965/xlsx/dist/cpexcel";
import { paragraphs } from "../../base/text.ts";
import { DocumentError } from "./limits.ts";

/** A longer gap between rows is named instead of printed. */
const MAX_EMPTY_ROWS = 3;

interface BookFacts {
  /** Days are counted from 1904, as old Macs did. */
  date1904: boolean;
  /** The file asks for its formulas to be worked out when it is opened. */
  isUncalculated: boolean;
}

export function workbookText(bytes: Uint8Array): string {
  set_cptable(codePages);
  try {
    const { SheetNames, Sheets, Workbook } = read(bytes, {
      cellNF: true,
      cellHTML: false,
      sheetStubs: true,
      xlfn: true,
    });
    const { fullCalcOnLoad } = (Workbook as { CalcPr?: Record<string, string> } | undefined)?.CalcPr ?? {};
    const book = {
      date1904: Boolean(Workbook?.WBProps?.date1904),
      isUncalculated: /^(1|true)$/.test(`${fullCalcOnLoad}`),
    };
    return paragraphs(...SheetNames.map((name, index) => {
      const hidden = Workbook?.Sheets?.[index]?.Hidden ? " (hidden)" : "";
      const sheet = Sheets[name];
      const text = sheet ? sheetText(sheet, book) : "(This sheet is damaged.)";
      return `## Sheet: ${name}${hidden}\n${text}`;
    }));
  } catch (error) {
    throw /password-protected/.test(String(error)) ? new DocumentError("it is protected by a password") : error;
  }
}

/** The names at the top of a compound file. Deeper ones belong to what is embedded in it. */
export function streamsOf(bytes: Uint8Array): string[] {
  return CFB.read(bytes, { type: "buffer" }).FullPaths.map((path: string) => path.slice(path.indexOf("/") + 1));
}

/** It goes by the cells that exist. The range that a sheet declares may be wrong, or have billions of empty ones. */
function sheetText(sheet: WorkSheet, book: BookFacts): string {
  const rows = new Map<number, string[]>();
  const comments: string[] = [];
  for (const address of Object.keys(sheet).filter((key) => !key.startsWith("!"))) {
    const cell: CellObject = sheet[address];
    const { r: row, c: column } = utils.decode_cell(address);
    const value = valueOf(cell, book);
    if (value !== "") rows.getOrInsert(row, [])[column] = /[",\r\n]/.test(value) ? quoted(value) : value;
    for (const { t: text } of cell.c ?? []) comments.push(`[Comment on ${address}: ${text}]`);
  }
  const lines: string[] = [];
  let next = 0;
  for (const [row, values] of [...rows].sort(([a], [b]) => a - b)) {
    const gap = row - next > MAX_EMPTY_ROWS ? `[Rows ${next + 1} to ${row} are empty]\n` : "\n".repeat(row - next);
    lines.push(gap + values.join(","));
    next = row + 1;
  }
  return [...lines, ...comments].join("\n") || "(empty)";
}

function quoted(value: string): string {
  return `"${value.replaceAll('"', '""')}"`;
}

function valueOf({ t: type, v: value, w: shown, z: format = "", f: formula }: CellObject, book: BookFacts): string {
  // A program that writes a formula often saves no result for it, or a zero in its place.
  if (formula && value === 0 && book.isUncalculated) return `=${formula}`;
  if (type === "z" || value === undefined) return formula ? `=${formula}` : "";
  if (value instanceof Date) return value.toISOString().replace(/(T00:00:00)?\.\d+Z$/, "");
  if (type !== "n" || typeof value !== "number") return type === "s" ? String(value) : shown ?? String(value);
  const code = String(format).replace(/"[^"]*"|\\./g, "");
  // The zeros before a postcode, and the hours of a duration, exist only in the format.
  if (/^00[0 -]*$|\[[hms]+\]/i.test(code) && shown) return shown;
  if (SSF.is_date(String(format))) return dateOf(value, code, book.date1904) ?? exact(value);
  return code.includes("%") ? `${exact(value * 100)}%` : exact(value);
}

/** Excel keeps 15 digits. What follows them is the noise of binary fractions. */
function exact(value: number): string {
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(15)));
}

function dateOf(serial: number, code: string, date1904: boolean): string | undefined {
  const parts = SSF.parse_date_code(Math.round(serial * 86_400) / 86_400, { date1904 });
  if (!parts) return undefined;
  const padded = (numbers: number[]): string[] => numbers.map((number) => String(number).padStart(2, "0"));
  const [day, time] = [padded([parts.y, parts.m, parts.d]).join("-"), padded([parts.H, parts.M, parts.S]).join(":")];
  if (serial < 1 && !/[dy]/i.test(code)) return time;
  return time === "00:00:00" ? day : `${day} ${time}`;
}

import { getDocumentProxy } from "unpdf";
import { paragraphs } from "../../base/text.ts";
import { DocumentError } from "./limits.ts";

type PdfPage = Awaited<ReturnType<Awaited<ReturnType<typeof getDocumentProxy>>["getPage"]>>;

const NO_TEXT = "(This page has no text that can be read. It may be a scan or a drawing.)";

export async function pdfText(bytes: Uint8Array): Promise<string> {
  const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 }).catch((error) => {
    throw error.name === "PasswordException" ? new DocumentError("it is protected by a password") : error;
  });
  const pages: string[] = [];
  for (let number = 1; number <= pdf.numPages; number++) {
    const page = await pdf.getPage(number);
    const text = paragraphs(await printedText(page), await filledIn(page));
    pages.push(`## Page ${number} of ${pdf.numPages}\n${text || NO_TEXT}`);
    page.cleanup();
  }
  return paragraphs(...pages);
}

async function printedText(page: PdfPage): Promise<string> {
  const { items } = await page.getTextContent();
  return items.map((item) => "str" in item ? item.str + (item.hasEOL ? "\n" : "") : "").join("").trim();
}

/** The values of a form and the comments are not part of the page's own text. */
async function filledIn(page: PdfPage): Promise<string> {
  const lines = (await page.getAnnotations()).map(({ subtype, fieldName, fieldValue, contentsObj }) => {
    if (fieldValue?.length) return `Field ${fieldName}: ${fieldValue}`;
    return contentsObj?.str && subtype !== "Popup" && subtype !== "Link" ? `Comment: ${contentsObj.str}` : "";
  });
  return [...new Set(lines)].filter(Boolean).join("\n");
}

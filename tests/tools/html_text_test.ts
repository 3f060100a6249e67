import assert from "node:assert/strict";
import { htmlToText } from "../../src/tools/web/html_text.ts";

const url = new URL("https://me:secret@site.test/docs/page");

Deno.test("a page keeps its structure and loses what a reader would not see", () => {
  const page = `<!doctype html><html><head><title>Tea &amp; cake</title><style>p { color: red }</style>
    <script>if (a < b) document.write("<p>no</p>")</script></head><body><!-- no -->
    <h2><a href="#top">Prices</a></h2>
    <p>One   <b>bold</b>word,<br>10<sup>3</sup>&nbsp;&euro; <a href="../more?a=1&amp;b=2"> see <i>more</i> </a>now
    <p hidden>no<div style="display: none"><div>no</div><img alt="no">no</div><svg><title>no</title><path/></svg>
    <ol start="3"><li><p>Boil</p><ul><li>water<li></ul><li><a href="javascript:go()">Pour</a><a href="/empty"></a></ol>
    <table><tr><th>Item<th>Note<th>Price<tr><td><p>Tea</p><td><td><div>3</div></table>
    <pre>if a:\n    b &lt; 1</pre><img src="x.png" alt="A cup">`;
  assert.equal(
    htmlToText(page, url),
    `Tea & cake

## Prices

One boldword,
10^3 € [see more](https://site.test/more?a=1&b=2) now

3. Boil

  - water
4. Pour

Item | Note | Price
Tea | | 3

\`\`\`
if a:
    b < 1
\`\`\`

A cup`,
  );
});

Deno.test("links follow the page's base", () => {
  assert.equal(htmlToText('<base href="/v2/"><a href="a">A</a>', url), "[A](https://site.test/v2/a)");
});

Deno.test("deep nesting is read, and a page that would swell without end is refused", () => {
  assert.equal(htmlToText("<div>".repeat(20_000) + "deep"), "deep");
  const swelling = `<base href="/${"a".repeat(1e6)}/">` + '<a href="b">c</a>'.repeat(10_000);
  assert.throws(() => htmlToText(swelling, url), /too tangled/);
});

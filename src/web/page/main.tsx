/// <reference lib="dom" />
import "@xyflow/react/dist/style.css";
import "./styles/base.css";
import "./styles/layout.css";
import "./styles/graph.css";
import "./styles/home.css";
import "./styles/narrow.css";
import { createRoot } from "react-dom/client";
import * as z from "zod";
import { ignoreRepeats } from "./gestures.ts";

// This must come before any schema is made, or zod would try `new Function`, which the page's policy forbids.
z.config({ jitless: true });
ignoreRepeats();
const { App } = await import("./app.tsx");
createRoot(document.getElementById("root")!).render(<App />);

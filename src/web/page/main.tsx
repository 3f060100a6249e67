/// <reference lib="dom" />
import "@xyflow/react/dist/style.css";
import "./styles/base.css";
import "./styles/layout.css";
import "./styles/graph.css";
import { createRoot } from "react-dom/client";
import * as z from "zod";

// Before any schema is made: zod would try `new Function`, which the page's policy forbids.
z.config({ jitless: true });
const { App } = await import("./app.tsx");
createRoot(document.getElementById("root")!).render(<App />);

import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { Router } from "wouter";
import { queries, sessionQuery } from "./api/queries";
import { App } from "./App";
import { basePath } from "./lib/urls";
import "./styles/index.css";

// Asked for before anything is drawn. App shows a failure.
queries.query(sessionQuery).catch(() => undefined);
createRoot(document.getElementById("root") ?? document.body).render(
  <QueryClientProvider client={queries}>
    <Router base={basePath}>
      <App />
    </Router>
  </QueryClientProvider>,
);

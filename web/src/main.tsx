import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { Router } from "wouter";
import { queries } from "./api/queries";
import { App } from "./App";
import { basePath } from "./lib/urls";
import { prefetch } from "./prefetch";
import "./styles/index.css";

prefetch();
createRoot(document.getElementById("root") ?? document.body).render(
  <QueryClientProvider client={queries}>
    <Router base={basePath}>
      <App />
    </Router>
  </QueryClientProvider>,
);

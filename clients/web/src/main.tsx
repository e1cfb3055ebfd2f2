import "./app/theme.css";
import "./app/base.css";

import { render } from "preact";

import { Shell } from "./app/shell";
import { keepInUrl } from "./app/state";

keepInUrl();
const root = document.getElementById("app");
if (root) render(<Shell />, root);

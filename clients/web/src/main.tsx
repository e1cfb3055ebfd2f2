import "./app/theme.css";
import "./app/base.css";

import { render } from "preact";

import { stayConnected } from "./app/connection";
import { Shell } from "./app/shell";
import { keepInUrl } from "./app/state";

keepInUrl();
stayConnected();
const root = document.getElementById("app");
if (root) render(<Shell />, root);

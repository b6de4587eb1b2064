import { chooseTheme, savedTheme } from "../shell/theme.js";
import { screen } from "../ui/blocks.js";
import { h } from "../ui/dom.js";
import { segments } from "../ui/segments.js";
import { memorySections } from "./memory.js";
import { routingSections } from "./routing.js";
import { secretsSection } from "./secrets.js";
import { uploadsSection } from "./uploads.js";

export function settingsScreen() {
  const theme = segments("Theme", [["system", "System"], ["light", "Light"], ["dark", "Dark"]], chooseTheme);
  theme.show(savedTheme());
  return screen(
    "Settings",
    "What runs where, what it takes, and who may use it.",
    theme.element,
    h("div", { class: "columns" }, ...memorySections()),
    ...routingSections(),
    secretsSection(),
    uploadsSection(),
  );
}

// The studio's entry: sign in if the server asks, then follow its jobs and show the screens.
import { refreshCatalog } from "./api/catalog.js";
import { locked } from "./api/client.js";
import { followJobs } from "./api/connection.js";
import { catchStrayDrops } from "./form/drop.js";
import { announceEndings } from "./shell/announcements.js";
import { shell } from "./shell/shell.js";
import { signIn } from "./shell/sign-in.js";
import { applyTheme } from "./shell/theme.js";

applyTheme();
catchStrayDrops();
announceEndings();
document.body.replaceChildren(shell());
locked.watch((isLocked) => isLocked && document.body.replaceChildren(signIn()));
followJobs(refreshCatalog);

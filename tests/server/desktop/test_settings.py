"""The application's settings, which are read in place and never written."""

import json
import stat

import pytest

from .driver import ADMIN_TOKEN, files_in


def test_changes_outlast_a_restart_and_leave_its_file_alone(fresh):
    fresh.save_settings(seed_locked=True, locked_seed=7, prompt_enhancer_enabled=False, of_a_later_version=[1])
    before = files_in(fresh.data)
    shown = fresh.start().get("/api/settings")
    assert (shown["seedLocked"], shown["lockedSeed"], shown["promptEnhancerEnabledT2V"]) == (True, 7, False)

    fresh.set(lockedSeed=2**40, prompt_cache_size=-1, seedLocked=None, activeLtxModelId="ltx-2.5-22b-distilled")
    fresh.stop()
    assert fresh.start().get("/api/settings") == shown | {"lockedSeed": 2**31 - 1, "promptCacheSize": 0}
    assert files_in(fresh.data) == before

    fresh.save_settings(locked_seed=8)  # A later change, under its own backend, wins.
    assert fresh.get("/api/settings")["lockedSeed"] == 8


def test_a_file_is_read_however_it_was_saved_and_a_damaged_one_gives_defaults(fresh):
    text, file = json.dumps({"locked_seed": 9, "seed_locked": "yes"}, indent=2), fresh.data / "settings.json"
    fresh.start()
    for content, seed in [(text.encode("utf-8-sig"), 9), (text.encode("utf-16"), 9), (b'{"locked_', 42), (b"[]", 42)]:
        file.write_bytes(content)
        shown = fresh.get("/api/settings")
        assert (shown["lockedSeed"], shown["seedLocked"]) == (seed, False)
        fresh.set(useTorchCompile=not shown["useTorchCompile"])
        assert file.read_bytes() == content


@pytest.mark.parametrize(
    "patch",
    [
        {"colour": "red"},
        {"seedLocked": "perhaps"},
        {"promptEnhancerProviderPreference": "other"},
        {"activeLtxModelId": "other"},
        {"ltxApiKey": "two words"},
    ],
)
def test_a_bad_patch_changes_nothing(desktop, patch):
    before = desktop.get("/api/settings")
    assert desktop.post("/api/settings", patch, 422, lockedSeed=1)["code"] == "HTTP_422"
    assert desktop.get("/api/settings") == before


@pytest.mark.parametrize("name", ["falApiKey", "geminiApiKey"])
def test_a_key_for_another_service_is_not_kept(desktop, name):
    assert desktop.post("/api/settings", {name: "secret"}, 501)["code"] == "NOT_OFFERED"
    desktop.set(**{name: ""})


def test_only_the_shell_moves_the_models_folder_and_that_holds_at_once(fresh):
    fresh.add_model("ltx-2.3")
    moved = fresh.models_folder.rename(fresh.cli.root / "big disk")
    fresh.start()
    for headers in ({}, {"X-Admin-Token": "wrong"}):
        fresh.call("POST", "/api/settings", 403, json={"modelsDir": str(moved)}, headers=headers)
    assert not fresh.get("/health")["models_status"][0]["downloaded"]
    admin = {"X-Admin-Token": ADMIN_TOKEN}
    fresh.call("POST", "/api/settings", 422, json={"modelsDir": "relative"}, headers=admin)
    fresh.call("POST", "/api/settings", json={"modelsDir": str(moved)}, headers=admin)
    assert fresh.get("/api/settings")["modelsDir"] == str(moved)
    assert fresh.get("/health")["models_status"][0]["downloaded"]


def test_its_ltx_key_is_taken_over_once_and_kept_private(fresh):
    fresh.save_settings(ltx_api_key="their-key", use_local_text_encoder=False)
    shown = fresh.start().get("/api/settings")
    assert (shown["hasLtxApiKey"], shown["useLocalTextEncoder"]) == (True, True)
    key_file = fresh.home / "secrets" / "ltx_key"
    assert (key_file.read_text().strip(), stat.S_IMODE(key_file.stat().st_mode)) == ("their-key", 0o600)

    fresh.set(ltxApiKey=" new-key\n")
    fresh.set(ltxApiKey="")
    assert key_file.read_text().strip() == "new-key"

    fresh.stop()
    key_file.unlink()
    assert not fresh.start().get("/api/settings")["hasLtxApiKey"]
    assert "-key" not in fresh.log() + (fresh.home / "ltx-desktop" / "settings.json").read_text()

#include "cli/pieces.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <memory>
#include <nlohmann/json.hpp>

#include "cli/console.h"
#include "cli/table.h"
#include "hub/wording.h"
#include "jobs/book/piece_store.h"

namespace kinevox {
namespace {

using Json = nlohmann::ordered_json;

struct PiecesOptions {
  bool clear = false;
  bool json = false;
};

Json json_of(const PieceUsage& usage) { return {{"pieces", usage.pieces}, {"bytes", usage.bytes}}; }

std::string describe(const PieceUsage& usage) {
  return fmt::format("{} {}, {}", usage.pieces, usage.pieces == 1 ? "piece" : "pieces", format_bytes(usage.bytes));
}

void pieces(const PiecesOptions& options) {
  const PieceStore store;
  const PieceCensus census = options.clear ? store.trim(0) : store.census();
  if (options.json) {
    return print_json({{"path", store.folder().string()},
                       {"limit_bytes", store.limit()},
                       {"stored", json_of(census.kept)},
                       {"in_use", json_of(census.in_use)},
                       {"deleted", json_of(census.deleted)}});
  }
  std::vector<TableRow> rows = {
      {"folder", store.folder().string()}, {"limit", format_bytes(store.limit())}, {"stored", describe(census.kept)}};
  if (census.in_use.pieces > 0) rows.push_back({"in use", describe(census.in_use)});
  if (options.clear) rows.push_back({"deleted", describe(census.deleted)});
  print_result(format_table(rows));
}

}  // namespace

void add_pieces(CLI::App& app) {
  const auto options = std::make_shared<PiecesOptions>();
  CLI::App* verb = app.add_subcommand("pieces", "Show or clear the stored pieces of long speech");
  verb->add_flag("--clear", options->clear, "Delete all that no running job uses")->disable_flag_override();
  verb->add_flag("--json", options->json, "Print the result as JSON")->disable_flag_override();
  verb->callback([options] { pieces(*options); });
}

}  // namespace kinevox

#include "jobs/cloud/embeddings.h"

#include <nlohmann/json.hpp>

#include "hub/ltx_cloud.h"
#include "hub/safetensors_header.h"
#include "request/checks.h"

namespace kinevox {
namespace {

constexpr const char* kName = "the prompt's embeddings";

// The service knows LTX-2.3 by a token in its checkpoint, and LTX-2.5 by name.
nlohmann::ordered_json selector_of(const VideoModel& model) {
  if (model.version == LtxVersion::v2_5) {
    return {{"model", {{"ltx_version", "2.5.0"}, {"gemma_version", "gemma4-12b-ltx-v1"}}}};
  }
  if (const std::optional<Config> header = header_if_whole(model.transformer)) {
    const Config token = (*header)["__metadata__"]["encrypted_wandb_properties"];
    if (token.is_string()) return {{"model_id", token.as<std::string>()}};
  }
  throw refusal("cloud_embeddings",
                fmt::format("{} lacks the mark by which the LTX cloud knows a checkpoint of LTX-2.3.", model.name),
                "Use Lightricks' own file, or encode the prompt on this machine.");
}

}  // namespace

void check_known_to_cloud(const VideoModel& model) { selector_of(model); }

HeldFile embed_in_cloud(Runtime& runtime, const VideoRequest& request, const VideoModel& model, const Route& route,
                        const std::stop_token& stop) {
  nlohmann::ordered_json body = {{"prompt", request.prompt}, {"enhance_prompt", request.enhance}};
  body.update(selector_of(model));
  const HeldFile pickle = HeldFile::in_memory();
  write_all(pickle.descriptor(), LtxCloud(runtime.models().hub().settings(), {.stop = stop}).embed(body), kName);

  HeldFile embeddings = HeldFile::in_memory();
  runtime.workers()
      .clerk(route.engine)
      ->import_embeddings({pickle.path(), request.prompt, model}, embeddings.descriptor(),
                          {.stop = stop, .may_kill = false});
  return embeddings;
}

}  // namespace kinevox

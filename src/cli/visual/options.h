// The flags that several of the verbs for clips and images have. Parsing fills the arguments, which must outlive it.
#pragma once

#include "cli/visual/run.h"

namespace CLI {
class App;
}

namespace kinevox {

inline constexpr const char* kCloudHeading =
    "The LTX cloud (--engine cloud is paid for, and needs `kinevox keys set ltx`)";

// -o, --dry-run, --json, and where it runs.
void add_run_options(CLI::App& verb, RunOptions& options, const char* output_help);

// PROMPT, which may also be given as --prompt, as the verbs that take a clip have it.
void add_prompt_argument(CLI::App& verb, std::string& prompt, const char* help);

// What every clip takes: the model, its LoRAs and guidance, the seed and the hardware.
void add_clip_options(CLI::App& verb, VideoRequest& request);

// --image, and the size and rate of a clip that is not made of footage.
void add_scene_options(CLI::App& verb, VideoRequest& request, const char* image_help);

// --memory-limit and --allow-low-memory.
void add_memory_options(CLI::App& verb, VideoRequest& request);

// "FILE[:STRENGTH]", unless the whole of it is a file's name.
Lora lora_named(const std::string& value, const char* field);

// Refuses --seed for the cloud.
void check_seed(const CLI::App& verb, const VideoRequest& request);

}  // namespace kinevox

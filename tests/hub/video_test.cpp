// Where the hub finds a video model's files with no network, and which names it refuses.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "hub/choice.h"
#include "hub/hub.h"
#include "hub/licenses.h"
#include "support/scratch.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

constexpr const char* kCheckpoint = "ltx-2.3-22b-distilled-1.1.safetensors";
constexpr const char* kUpscaler = "ltx-2.3-spatial-upscaler-x2-1.1.safetensors";
constexpr const char* kGemma3 = "gemma-3-12b-it-qat-q4_0-unquantized";

std::string safetensors() {
  const std::string header = R"({"__metadata__":{"a":"b"},"w":{"dtype":"U8","shape":[4],"data_offsets":[0,4]}})";
  return static_cast<char>(header.size()) + std::string(7, '\0') + header + "data";
}

// Of a repack of width 64, with only the shapes that tell how it is packed.
std::string packed_transformer(int bits, int group) {
  const std::string header =
      fmt::format(R"({{"{0}proj_in.weight":{{"shape":[256,{1}]}},"{0}proj_out.weight":{{"shape":[64,{2}]}},)"
                  R"("{0}proj_out.scales":{{"shape":[64,{3}]}}}})",
                  "transformer.transformer_blocks.0.ff.", 64 * bits / 32, 256 * bits / 32, 256 / group);
  return static_cast<char>(header.size()) + std::string(7, '\0') + header;
}

class VideoHub : public testing::Test {
 protected:
  fs::path weights(const fs::path& file) const { return scratch_.write(file, safetensors()); }

  fs::path gemma3(const fs::path& folder) const {
    scratch_.write(folder / "config.json", "{}");
    scratch_.write(folder / "tokenizer.json", "{}");
    scratch_.write(folder / "model.safetensors.index.json", R"({"weight_map": {"w": "shard.safetensors"}})");
    return weights(folder / "shard.safetensors").parent_path();
  }

  VideoModel ltx_2_3(const fs::path& folder) const {
    const fs::path checkpoint = weights(folder / kCheckpoint);
    return {.name = scratch_.path() / folder,
            .transformer = checkpoint,
            .video_vae = checkpoint,
            .audio_vae = checkpoint,
            .upscaler = weights(folder / kUpscaler)};
  }

  VideoModel ltx_2_5(const fs::path& folder, bool flat) const {
    const auto add = [&](const fs::path& file) { return weights(folder / (flat ? file.filename() : file)); };
    return {.version = LtxVersion::v2_5,
            .name = scratch_.path() / folder,
            .transformer = add("diffusion_models/ltx-2.5-22b-distilled-transformer-bf16.safetensors"),
            .video_vae = add("vae/ltx-2.5-video-vae-conv-bf16.safetensors"),
            .audio_vae = add("vae/ltx-2.5-audio-vae-bf16.safetensors"),
            .upscaler = add("latent_upscale_models/ltx-2.5-latent-spatial-upscaler-x2-bf16-1.0.safetensors"),
            .text_encoder = add("text_encoders/gemma4-12b-with-proj-ltx-2.5-bf16.safetensors"),
            .duration_head = add("model_patches/ltx-2.5-duration-head-bf16.safetensors")};
  }

  VideoModel repack(const fs::path& folder, int bits = 0) const {
    scratch_.write(folder / "embedded_config.json", "{}");
    for (const char* file : {"connector.safetensors", "vae_encoder.safetensors", "vocoder.safetensors"}) {
      weights(folder / file);
    }
    return {.name = scratch_.path() / folder,
            .transformer = scratch_.write(folder / "transformer-distilled-1.1.safetensors",
                                          bits == 0 ? safetensors() : packed_transformer(bits, 64)),
            .video_vae = weights(folder / "vae_decoder.safetensors"),
            .audio_vae = weights(folder / "audio_vae.safetensors"),
            .upscaler = weights(folder / "spatial_upscaler_x2_v1_1.safetensors"),
            .mlx_repack = true,
            .quantization = for_video(static_cast<Quantization>(bits))};
  }

  fs::path packed_gemma3(const fs::path& folder) const {
    scratch_.write(folder / "config.json", "{}");
    scratch_.write(folder / "tokenizer.json", "{}");
    weights(folder / "model-00001-of-00002.safetensors");
    return weights(folder / "model-00002-of-00002.safetensors").parent_path();
  }

  Hub hub() {
    const auto variable = [&](std::string_view name) -> std::optional<std::string> {
      if (name == "HOME") return scratch_.path();
      if (name == "HF_HUB_OFFLINE") return "1";
      if (name == "KINEVOX_MODEL_PATH") return "~/absent::~/listed";
      return std::nullopt;
    };
    return Hub(HubSettings::from_environment(variable),
               {.notice = [this](const std::string& notice) { notices_.push_back(notice); }});
  }

  std::string refusal(ErrorCode code, const std::string& name) {
    return error_from(code, [&] { hub().get_video(name, {}); });
  }

  ScratchFolder scratch_;
  std::vector<std::string> notices_;
};

TEST_F(VideoHub, KnowsTheVersionOfAModelThatIsNotOnDisk) {
  EXPECT_EQ(hub().find_video(std::string(kDefaultVideoModel), {}), VideoModel{.name = "Lightricks/LTX-2.3"});
  for (const char* name : {"ltx-2.5", "LTX-2.5", "lightricks/ltx-2.5"}) {
    EXPECT_EQ(hub().find_video(name, {}), (VideoModel{.version = LtxVersion::v2_5, .name = "Lightricks/LTX-2.5"}));
  }
  EXPECT_THAT(refusal(ErrorCode::download_failed, "ltx-2.3"), AllOf(HasSubstr(kCheckpoint), HasSubstr("OFFLINE")));
}

TEST_F(VideoHub, AFolderGivesEachFileItsRole) {
  VideoModel older = ltx_2_3("older");
  older.text_encoder = gemma3(fs::path("older") / kGemma3);
  for (VideoModel model : {older, ltx_2_5("nested", false), ltx_2_5("flat", true)}) {
    EXPECT_EQ(hub().find_video(model.name, {}), model);
    EXPECT_EQ(hub().get_video(model.name, {}), model);
    fs::remove_all(std::exchange(model.text_encoder, {}));
    EXPECT_EQ(hub().find_video(model.name, {.text_encoder = false}), model);
    EXPECT_EQ(hub().get_video(model.name, {.text_encoder = false}), model);
    if (model.version == LtxVersion::v2_3) {  // Its Gemma can be downloaded.
      EXPECT_EQ(hub().find_video(model.name, {}), (VideoModel{.version = model.version, .name = model.name}));
    } else {
      EXPECT_THAT(error_from(ErrorCode::bad_model, [&] { hub().find_video(model.name, {}); }), HasSubstr("gemma4"));
    }
  }
}

TEST_F(VideoHub, WhatAFolderLacksIsNamedAndNotTakenFromElsewhere) {
  ltx_2_5("listed", false);
  const VideoModel model = ltx_2_5("mine", false);
  fs::remove(model.audio_vae);
  fs::remove(model.duration_head);
  EXPECT_THAT(refusal(ErrorCode::bad_model, model.name),
              HasSubstr("mine lacks vae/ltx-2.5-audio-vae-bf16.safetensors, model_patches/ltx-2.5-duration-head"));

  fs::remove(gemma3(fs::path("older") / kGemma3) / "shard.safetensors");
  EXPECT_THAT(refusal(ErrorCode::bad_model, ltx_2_3("older").name + "/"),
              HasSubstr("lacks " + std::string(kGemma3) + "/shard.safetensors."));
}

TEST_F(VideoHub, ACloneOfLtx23TakesTheSharedGemma) {
  const std::string folder = ltx_2_3("clone").name;
  EXPECT_THAT(refusal(ErrorCode::download_failed, folder), HasSubstr(kGemma3));
  const fs::path shared = gemma3(fs::path("ComfyUI/models/text_encoders") / kGemma3);
  EXPECT_EQ(hub().get_video(folder, {}).text_encoder, shared);
}

TEST_F(VideoHub, OfTwoVersionsInAFolderTheWholeOneIsTaken) {
  const VideoModel newer = ltx_2_5("both", false);
  weights(fs::path("both") / kUpscaler);
  EXPECT_EQ(hub().get_video(newer.name, {}), newer);
  ltx_2_3("both");
  EXPECT_EQ(hub().find_video(newer.name, {.text_encoder = false}).version, LtxVersion::v2_3);
}

TEST_F(VideoHub, AFolderWithBothTransformersIsGuidedOnlyOnRequest) {
  const VideoModel distilled = ltx_2_3("both");
  VideoModel guided = distilled;
  guided.guided = true;
  guided.transformer = guided.video_vae = guided.audio_vae = weights("both/ltx-2.3-22b-dev.safetensors");
  const auto find = [&](bool wish) { return hub().find_video(guided.name, {.text_encoder = false, .guided = wish}); };
  EXPECT_EQ(find(false), distilled);
  EXPECT_THAT(error_from(ErrorCode::bad_model, [&] { find(true); }), HasSubstr("lacks ltx-2.3-22b-distilled-lora"));

  guided.distilled_lora = weights("both/loras/ltx-2.3-22b-distilled-lora-384-1.1.safetensors");
  EXPECT_EQ(find(false), distilled);
  EXPECT_EQ(find(true), guided);
  fs::remove(distilled.transformer);
  EXPECT_EQ(find(false), guided);
}

TEST_F(VideoHub, AnAliasSaysWhetherItIsGuidedWhateverTheRequest) {
  EXPECT_FALSE(hub().find_video("ltx-2.3", {.guided = true}).guided);
  EXPECT_EQ(hub().find_video("LTX-2.5-dev", {}),
            (VideoModel{.version = LtxVersion::v2_5, .name = "ltx-2.5-dev", .guided = true}));
}

TEST_F(VideoHub, ThePartsForControlComeFromTheFolderOrFromLtxDesktop) {
  const fs::path desktop = ".local/share/LTXDesktop/models";
  const std::string folder = ltx_2_3("mine").name;
  const VideoNeeds needs{.text_encoder = false, .control_lora = true, .depth_model = true};
  EXPECT_EQ(hub().find_video(folder, needs).transformer, "");
  for (const fs::path& place : {desktop, fs::path("mine")}) {
    const fs::path lora = weights(place / "ltx-2.3-22b-ic-lora-union-control-ref0.5.safetensors");
    scratch_.write(place / "dpt-hybrid-midas/config.json", "{}");
    const fs::path depth = scratch_.write(place / "dpt-hybrid-midas/pytorch_model.bin", "PK").parent_path();
    const VideoModel model = hub().get_video(folder, needs);
    EXPECT_EQ(model.control_lora, lora);
    EXPECT_EQ(model.depth_model, depth);
  }
  EXPECT_EQ(hub().get_video(folder, {.text_encoder = false}).control_lora, "");
  EXPECT_THAT(error_from(ErrorCode::invalid_request, [&] { hub().find_video("ltx-2.5", needs); }),
              HasSubstr("trained for LTX-2.3"));
}

TEST_F(VideoHub, AModelOfAnotherKindIsSentToItsVerb) {
  EXPECT_THAT(refusal(ErrorCode::bad_model, "z-image-turbo"), HasSubstr("`kinevox image`"));
  EXPECT_THAT(refusal(ErrorCode::bad_model, "dpt-hybrid-midas"), HasSubstr("only a part"));
  const auto as_image = [&](const std::string& name) {
    return error_from(ErrorCode::bad_model, [&] { hub().find_image(name); });
  };
  EXPECT_THAT(as_image("ltx-2.3-dev"), HasSubstr("`kinevox video`"));
  EXPECT_THAT(as_image("qwen3-tts"), HasSubstr("speech model"));
  EXPECT_THAT(as_image(scratch_.write("flux/model_index.json", R"({"_class_name": "FluxPipeline"})").parent_path()),
              HasSubstr("FluxPipeline"));
  EXPECT_THAT(as_image(scratch_.write("z/model_index.json", R"({"_class_name": "ZImagePipeline"})").parent_path()),
              HasSubstr("lacks text_encoder/config.json"));
}

TEST(Licenses, AModelOfYourOwnHasThatOfItsFamily) {
  for (const CatalogEntry& entry : catalog()) {
    const License published = license_of(entry.kind, entry.repository);
    EXPECT_THAT(published.url, EndsWith(std::string(entry.repository)));
    EXPECT_THAT(license_of(entry.kind, "").note, HasSubstr("may have terms of its own"));
    EXPECT_EQ(published.name == "LTX-2 Community License", entry.name.starts_with("ltx")) << entry.name;
  }
}

TEST_F(VideoHub, EachFileComesFromTheFirstPlaceThatHasIt) {
  const fs::path desktop = ".local/share/LTXDesktop/models";
  const fs::path snapshot = ".cache/huggingface/hub/models--Lightricks--LTX-2.3/snapshots/" + std::string(40, 'a');
  const fs::path upscaler = weights(fs::path("comfy/ComfyUI/models/latent_upscale_models") / kUpscaler);
  scratch_.write(".local/share/LTXDesktop/settings.json",
                 R"({"models_dir": ")" + (scratch_.path() / "moved").string() + "\"}");
  for (const fs::path& folder :
       {fs::path("ComfyUI/models/checkpoints"), desktop, fs::path("moved"), fs::path("listed"), snapshot}) {
    const fs::path checkpoint = weights(folder / kCheckpoint);
    const VideoModel model = hub().get_video("ltx-2.3", {.text_encoder = false});
    EXPECT_EQ(model.transformer, checkpoint);
    EXPECT_EQ(model.upscaler, upscaler);
  }

  VideoModel newer = ltx_2_5(desktop / "ltx-2.5", true);
  newer.name = "Lightricks/LTX-2.5";
  scratch_.write(".local/share/LTXDesktop/settings.json", "{\"models_");
  EXPECT_EQ(hub().find_video("ltx-2.5", {}), newer);
}

TEST_F(VideoHub, AnotherProgramsUnfinishedFileIsPassedOver) {
  const VideoModel whole = ltx_2_3("ComfyUI/models");
  const std::string content = safetensors();
  for (const std::string& part :
       {std::string(), content.substr(0, 20), content.substr(0, content.size() - 1), std::string(100, '\0')}) {
    const fs::path cut = scratch_.write(fs::path("listed") / kCheckpoint, part);
    notices_.clear();
    EXPECT_EQ(hub().get_video("ltx-2.3", {.text_encoder = false}).transformer, whole.transformer);
    EXPECT_THAT(notices_, ElementsAre(HasSubstr("Not using " + cut.string())));
  }

  const fs::path gemma = gemma3(fs::path("listed") / kGemma3);
  EXPECT_EQ(hub().find_video("ltx-2.3", {}).text_encoder, gemma);
  fs::remove(gemma / "shard.safetensors");
  EXPECT_EQ(hub().find_video("ltx-2.3", {}).text_encoder, "");
}

TEST_F(VideoHub, KnowsARepacksPrecisionBeforeItIsOnDisk) {
  for (const auto& [name, suffix, bits] :
       {std::tuple("ltx-2.3-mlx-bf16", "", 0), {"dgrauet/LTX-2.3-mlx-q8", "-q8", 8}, {"ltx-2.3-q4", "-q4", 4}}) {
    EXPECT_EQ(hub().find_video(name, {}), (VideoModel{.name = std::string("dgrauet/ltx-2.3-mlx") + suffix,
                                                      .mlx_repack = true,
                                                      .quantization = for_video(static_cast<Quantization>(bits))}));
  }
}

TEST_F(VideoHub, ARepacksFolderHasThePrecisionOfItsTransformer) {
  for (const int bits : {0, 8, 4}) {
    VideoModel model = repack("mine", bits);
    EXPECT_EQ(hub().get_video(model.name, {.text_encoder = false}), model);
    const fs::path older = weights("mine/transformer-distilled.safetensors");
    EXPECT_EQ(hub().get_video(model.name, {.text_encoder = false}), model);
    fs::rename(std::exchange(model.transformer, older), older);
    EXPECT_EQ(hub().get_video(model.name, {.text_encoder = false}), model);
  }
}

TEST_F(VideoHub, ARepackPrefersTheTextEncoderOfItsPrecisionAndTakesEither) {
  const std::string plain = repack("plain").name, packed = repack("packed", 8).name;
  EXPECT_THAT(refusal(ErrorCode::download_failed, plain), HasSubstr(kGemma3));
  EXPECT_THAT(refusal(ErrorCode::download_failed, packed), HasSubstr("gemma-3-12b-it-4bit"));

  const fs::path small = packed_gemma3("listed/gemma-3-12b-it-4bit");
  EXPECT_EQ(hub().get_video(plain, {}).text_encoder, small);
  EXPECT_THAT(notices_, ElementsAre(HasSubstr("Using the 4-bit text encoder")));
  EXPECT_THAT(refusal(ErrorCode::download_failed, ltx_2_3("official").name), HasSubstr(kGemma3));

  const fs::path full = gemma3(fs::path("listed") / kGemma3);
  EXPECT_EQ(hub().get_video(plain, {}).text_encoder, full);
  EXPECT_EQ(hub().get_video(packed, {}).text_encoder, small);
  fs::remove_all(small);
  EXPECT_EQ(hub().get_video(packed, {}).text_encoder, full);
}

TEST_F(VideoHub, SaysWhatIsWrongWithARepacksFolder) {
  const VideoModel partial = repack("partial");
  fs::rename(partial.transformer, partial.name + "/transformer-dev.safetensors");
  fs::remove(partial.name + "/connector.safetensors");
  EXPECT_THAT(refusal(ErrorCode::bad_model, partial.name),
              HasSubstr("partial lacks connector.safetensors, transformer-distilled-1.1.safetensors."));

  const VideoModel other = repack("other");
  scratch_.write("other/transformer-distilled-1.1.safetensors", packed_transformer(8, 32));
  EXPECT_THAT(refusal(ErrorCode::bad_model, other.name), HasSubstr("8 bits in groups of 32"));
  scratch_.write("other/embedded_config.json", R"({"transformer": {"use_keyframes_abs_pos_embedding": true}})");
  EXPECT_THAT(refusal(ErrorCode::bad_model, other.name), HasSubstr("is an MLX repack of LTX-2.5"));
}

TEST_F(VideoHub, TheDefaultIsTheBf16RepackOnlyIfThatSparesADownload) {
  const auto chosen = [&] { return choose_video_model(hub().settings()); };
  repack("listed/ltx-2.3-mlx-q8", 8);
  repack("listed/ltx-2.3-mlx-q4", 4);
  repack("listed/ltx-2.3-mlx", 4);  // Misnamed.
  EXPECT_EQ(hub().find_video("ltx-2.3-mlx", {.text_encoder = false}).transformer, "");
  EXPECT_NE(hub().find_video("ltx-2.3-mlx-q4", {.text_encoder = false}).transformer, "");
  EXPECT_EQ(chosen(), "ltx-2.3");
  repack("listed/ltx-2.3-mlx");
  weights(fs::path("listed") / kCheckpoint);
  EXPECT_EQ(chosen(), "ltx-2.3-mlx");
  weights(fs::path("listed") / kUpscaler);
  EXPECT_EQ(chosen(), "ltx-2.3");
}

TEST_F(VideoHub, SpeechAndVideoModelsAreNotTakenForEachOther) {
  const std::string qwen = scratch_.write("qwen/config.json", R"({"model_type": "qwen3_tts"})").parent_path();
  for (const char* name :
       {"qwen3-tts", "Qwen/Qwen3-TTS-12Hz-1.7B-Base", "en_GB-cori-high", "voice.onnx", qwen.c_str()}) {
    EXPECT_THAT(error_from(ErrorCode::bad_model, [&] { hub().find_video(name, {}); }),
                EndsWith(" is a speech model and makes no video; use ltx-2.3 or ltx-2.5."));
  }
  const std::string folder = ltx_2_3("mine").name;
  for (const char* name : {"ltx-2.3", "Lightricks/LTX-2.5", folder.c_str()}) {
    EXPECT_THAT(error_from(ErrorCode::bad_model, [&] { hub().kind(name); }), HasSubstr("is a video model;"));
    EXPECT_THAT(error_from(ErrorCode::bad_model, [&] { hub().get(name); }), HasSubstr("is a video model;"));
  }
}

TEST_F(VideoHub, Ltx20IsRefusedByName) {
  const fs::path file = weights("old/ltx-2-19b-distilled.safetensors");
  const fs::path folder = scratch_.write("old/config.json", "{}").parent_path();
  for (const char* name : {"ltx-2", "ltx-2.0", "Lightricks/LTX-2", file.c_str(), folder.c_str()}) {
    EXPECT_THAT(refusal(ErrorCode::bad_model, name), HasSubstr("is LTX-2.0, which Kinevox does not run;"));
    EXPECT_THAT(error_from(ErrorCode::bad_model, [&] { hub().pull(name); }), HasSubstr("is LTX-2.0,"));
  }
}

TEST_F(VideoHub, SaysWhatToGiveInPlaceOfAnythingElse) {
  const fs::path file = weights("other/ltx-2.3-22b-dev-nvfp4.safetensors");
  EXPECT_THAT(refusal(ErrorCode::bad_model, file), AllOf(HasSubstr("not a model by itself"), HasSubstr(kCheckpoint)));
  EXPECT_THAT(refusal(ErrorCode::bad_model, file.parent_path()), HasSubstr("has no video model"));
  for (const char* name : {"", "ltx-2.4", "some/model", "./gone"}) {
    EXPECT_THAT(refusal(ErrorCode::model_not_found, name), HasSubstr("Give ltx-2.3, ltx-2.5"));
  }
}

}  // namespace
}  // namespace kinevox

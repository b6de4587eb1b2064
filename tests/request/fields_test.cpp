#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "request/checks.h"
#include "request/image_fields.h"
#include "request/speech_fields.h"
#include "request/talk_fields.h"
#include "request/video_fields.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

fs::path path_of(const std::string& id) {
  if (!id.starts_with("file-")) throw refusal("", "There is no such upload.", "");
  return "/uploads/" + id;
}

std::string upload_of(const fs::path& file) { return file.filename().string(); }

template <class Read>
auto read(Read reader, Fields fields) {
  fields.word("kind");
  auto request = reader(fields, path_of);
  fields.finish();
  return request;
}

SpeechRequest speech(const std::string& json) { return read(read_speech_request, Fields(nlohmann::json::parse(json))); }
TalkRequest talk(const std::string& json) { return read(read_talk_request, Fields(nlohmann::json::parse(json))); }
ImageRequest image(const std::string& json) { return read(read_image_request, Fields(nlohmann::json::parse(json))); }

VideoRequest read_clip(Fields& fields, const PathOfUpload& finder) {
  return read_video_request(fields, finder, fields.word("kind").value_or("video"));
}

VideoRequest video(const std::string& json) { return read(read_clip, Fields(nlohmann::json::parse(json))); }

// "FIELD: MESSAGE"
std::string refusal_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::invalid_request);
    return error.details().field + ": " + error.what();
  }
  return "accepted";
}

TEST(SpeechFields, SurviveTheRoundTrip) {
  const SpeechRequest full{.text = "Grüße, \"世界\"\n",
                           .model = "m",
                           .voice = "v",
                           .speaker = "3",
                           .instruct = "slow",
                           .language = "de",
                           .ref_audio = "/uploads/file-a",
                           .ref_text = "said",
                           .normalize = false,
                           .sampling = {0.1, 2, 0.3},
                           .subtalker = {0.4, 5, 0.6},
                           .repetition_penalty = 1.05,
                           .max_tokens = 7,
                           .cfg_scale = 1.5,
                           .steps = 8,
                           .solver = Solver::ode,
                           .seed = UINT64_MAX,
                           .quantize = Quantization::four_bits,
                           .device = Device{Device::Kind::cuda, 1},
                           .engine = "other",
                           .format = AudioFormat::opus,
                           .sample_rate = 48000,
                           .speed = 1.25};
  for (const SpeechRequest& request : {full, SpeechRequest{}}) {
    EXPECT_EQ(speech(to_fields(request, upload_of).dump()), request);
  }
}

TEST(VideoFields, SurviveTheRoundTrip) {
  const VideoRequest full{
      .prompt = "a fox",
      .model = "m",
      .images = {{"/uploads/file-a"}, {"/uploads/file-b", -1, 0.8}, {"/uploads/file-a", 8, 0.1}},
      .audio = "/uploads/file-s",
      .control = Control{"/uploads/file-c", Control::Type::depth, 0.5, Lora{"/uploads/file-i", 0.9, "union"}},
      .loras = {{"/uploads/file-l"}, {"/uploads/file-m", -0.5, "style:2.safetensors"}},
      .guidance = {20, "", 2.5, 6, 0},
      .resolution = 720,
      .aspect = Fraction{239, 100},
      .size = Size{128, 64},
      .seconds = 0.1,
      .frames = 9,
      .fps = Fraction{30000, 1001},
      .seed = 5,
      .embeddings = "/uploads/file-e",
      .save_embeddings = "",
      .metadata = false,
      .device = kHost,
      .memory_limit = 12'345'678'901,
      .allow_low_memory = true};
  for (const VideoRequest& request : {full, VideoRequest{}, VideoRequest{.predict_seconds = true}}) {
    EXPECT_EQ(video(to_fields(request, upload_of).dump()), request);
  }
}

TEST(VideoFields, OfFootageSurviveTheRoundTrip) {
  for (const VideoRequest& request :
       {VideoRequest{.retake = Retake{"/uploads/file-a", 0.1 + 0.2, 1e5 / 3, Retake::Tracks::sound}, .resolution = 720},
        VideoRequest{.extension = Extension{"/uploads/file-a", Extension::Side::start},
        .guidance = {.steps = 9},
        .seconds = 2.5},
        VideoRequest{.bridge = Bridge{"/uploads/file-a", "/uploads/file-b"}, .loras = {{"/uploads/file-l", 0.5}}}}) {
    EXPECT_EQ(video(to_fields(request, upload_of).dump()), request);
  }
}

TEST(TalkFields, SurviveTheRoundTripAndShareTheSeedAndDevice) {
  const VideoRequest clip{
      .model = "m", .images = {{"/uploads/file-a"}}, .size = Size{64, 64}, .seed = 3, .device = kHost, .engine = "mlx"};
  const SpeechRequest said{.text = "Hi.",
                           .model = "s",
                           .voice = "v",
                           .language = "de",
                           .seed = 3,
                           .device = kHost,
                           .engine = "mlx",
                           .speed = 1.5};
  const TalkRequest spoken = talk(to_fields(TalkRequest{said, clip}, upload_of).dump());
  EXPECT_EQ(spoken.speech, said);
  EXPECT_EQ(spoken.video, clip);

  const TalkRequest approved = talk(to_fields(TalkRequest{.video = {.audio = "/uploads/file-s"}}, upload_of).dump());
  EXPECT_EQ(approved.speech, std::nullopt);
  EXPECT_EQ(approved.video.audio, "/uploads/file-s");
}

TEST(ImageFields, SurviveTheRoundTrip) {
  const ImageRequest full{"a fox", "m",      "/uploads/file-a", 0.4, Size{64, 32}, Fraction{3, 2},
                          4,       5,        ImageFormat::webp, 80,  false,        kHost,
                          "mlx",   1'000'001};
  for (const ImageRequest& request : {full, ImageRequest{}}) {
    EXPECT_EQ(image(to_fields(request, upload_of).dump()), request);
  }
  EXPECT_EQ(image(R"({"format": "JPG"})").format, ImageFormat::jpeg);
}

TEST(Fields, TakeTimesAndLorasAsPeopleWriteThem) {
  const auto start = [](const std::string& value) {
    return video(R"({"kind": "retake", "clip": "file-a", "end": 1, "start": )" + value + "}").retake->start;
  };
  for (const auto& [value, seconds] : {std::pair{"2.5", 2.5},
                                       {R"("2.5s")", 2.5},
                                       {R"("1:02.5")", 62.5},
                                       {R"("90:00")", 5400.0},
                                       {R"("1:02:03")", 3723.0}}) {
    EXPECT_EQ(start(value), seconds);
  }
  for (const std::string value :
       {"1:60", "1:60:00", "-1:02", "1:-2", "1:", ":5", "1:2:3:4", "1,5", "nan", "inf", "1:nan", ""}) {
    EXPECT_THAT(refusal_of([&] { start('"' + value + '"'); }), testing::StartsWith("start: ")) << value;
  }
  EXPECT_THAT(video(R"({"lora": ["file-a", "file-b:0.8", {"file": "file-c", "strength": -1}]})").loras,
              ElementsAre(Lora{"/uploads/file-a"}, Lora{"/uploads/file-b", 0.8}, Lora{"/uploads/file-c", -1}));
  EXPECT_EQ(video(R"({"control": "file-a", "control_type": "as-given"})").control, Control{"/uploads/file-a"});
}

TEST(Fields, ThatAKindDoesNotTakeAreRefused) {
  for (const auto& [json, field] : std::initializer_list<std::pair<const char*, const char*>>{
           {R"({"clip": "file-a"})", "clip: "},
           {R"({"control_type": "canny"})", "control_type: "},
           {R"({"control": "file-a", "control_type": "pose"})", "control_type: "},
           {R"({"control": "file-a", "control_lora": "absent:0.5"})", "control_lora: "},
           {R"({"kind": "retake", "clip": "file-a", "start": 1})", "end: "},
           {R"({"kind": "retake", "clip": "file-a", "start": 1, "end": 2, "seconds": 1})", "seconds: "},
           {R"({"kind": "extend", "clip": "file-a", "size": "64x64"})", "size: "},
           {R"({"kind": "extend", "clip": "file-a", "seconds": "auto"})", "seconds: "},
           {R"({"kind": "bridge", "clip": "file-a"})", "next_clip: "},
           {R"({"kind": "bridge", "clip": "file-a", "next_clip": "file-b", "at": "end"})", "at: "}}) {
    EXPECT_THAT(refusal_of([body = json] { video(body); }), testing::StartsWith(field));
  }
  EXPECT_THAT(refusal_of([] { talk(R"({"audio": "file-a", "voice": "ryan"})"); }), testing::StartsWith("voice: "));
  EXPECT_THAT(refusal_of([] { talk(R"({"text": "Hi.", "frames": 9})"); }), testing::StartsWith("frames: "));
  EXPECT_THAT(refusal_of([] { image(R"({"lora": "file-a"})"); }), testing::StartsWith("lora: "));
}

TEST(Fields, TakeTheCommandLinesWords) {
  EXPECT_EQ(speech(R"({"quantize": 8})").quantize, Quantization::eight_bits);
  EXPECT_EQ(speech(R"({"speaker": 2, "top_k": 9.0, "voice": null, "other": null, "seed": 1})"),
            (SpeechRequest{.speaker = "2", .sampling = {.top_k = 9}, .seed = 1}));
  EXPECT_EQ(video(R"({"fps": 29.97})").fps, (Fraction{30000, 1001}));
  EXPECT_EQ(video(R"({"memory_limit": "12GiB"})").memory_limit, std::int64_t{12} << 30);
  EXPECT_FALSE(video(R"({"no_metadata": true})").metadata);
  EXPECT_THAT(video(R"({"image": "file-a"})").images, ElementsAre(ConditioningImage{"/uploads/file-a"}));
  EXPECT_THAT(video(R"({"image": ["file-a@last:0.8", {"file": "file-b", "frame": 8}]})").images,
              ElementsAre(ConditioningImage{"/uploads/file-a", -1, 0.8}, ConditioningImage{"/uploads/file-b", 8}));
}

TEST(Fields, RefuseByName) {
  for (const auto& [json, expected] : std::initializer_list<std::pair<const char*, const char*>>{
           {R"({"promt": "x"})", "promt: There is no field called 'promt' here. Did you mean prompt?"},
           {R"({"prompt": 1})", "prompt: The number given"},
           {R"({"prompt": "a\u0000"})", "prompt: 'prompt' holds a NUL"},
           {R"({"frames": "9"})", "frames: The string given"},
           {R"({"frames": 9.5})", "frames: "},
           {R"({"frames": 4294967305})", "frames: "},
           {R"({"seed": -1})", "seed: "},
           {R"({"seconds": "long"})", "seconds: "},
           {R"({"size": [128, 64]})", "size: The array given"},
           {R"({"metadata": true, "no_metadata": true})", "metadata: "},
           {R"({"output": "a.mp4"})", "output: A server writes to no path"},
           {R"({"save_embeddings": "a.bin"})", "save_embeddings: "},
           {R"({"image": "photo.jpg"})", "image: There is no such upload."},
           {R"({"image": [["file-a"]]})", "image: "},
           {R"({"image": [{"frame": 1}]})", "image.file: "},
           {R"({"image": {"file": "file-a", "strenght": 1}})", "image.strenght: "},
           {"[]", ": The request is not a JSON object."}}) {
    EXPECT_THAT(refusal_of([body = json] { video(body); }), testing::StartsWith(expected));
  }
  EXPECT_THAT(refusal_of([] { speech(R"({"file": "a.txt"})"); }), HasSubstr("Send the text itself"));
}

TEST(Fields, ReadAFormsText) {
  const Fields form = Fields::of_text({{"prompt", "12"},
                                       {"frames", "9"},
                                       {"seed", "7"},
                                       {"metadata", "False"},
                                       {"image[]", "file-a"},
                                       {"image[]", "file-b@8"}});
  EXPECT_EQ(read(read_clip, form), (VideoRequest{.prompt = "12",
                                                 .images = {{"/uploads/file-a"}, {"/uploads/file-b", 8}},
                                                 .frames = 9,
                                                 .seed = 7,
                                                 .metadata = false}));
  EXPECT_THAT(refusal_of([] { Fields::of_text({{"speed", "nan"}}).get<double>("speed"); }), HasSubstr("Give a number"));
  EXPECT_THAT(refusal_of([] { Fields::of_text({{"a", "1"}, {"a", "2"}}).get<int>("a"); }), HasSubstr("array"));
  EXPECT_THAT(refusal_of([] { Fields::of_text({{"text", "\xFF"}}); }), HasSubstr("not UTF-8"));
}

}  // namespace
}  // namespace kinevox

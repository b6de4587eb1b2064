#include "request/book_request.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <set>

#include "jobs/book/fingerprint.h"
#include "jobs/book/state.h"
#include "request/book_fields.h"
#include "support/scratch.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;

BookRequest through_fields(const BookRequest& request) {
  Fields fields(nlohmann::json::parse(to_fields(request, [](const fs::path& file) { return file.string(); }).dump()));
  EXPECT_EQ(fields.word("kind"), "speech");
  BookRequest read = read_book_request(fields, [](const std::string& id) { return fs::path(id); });
  fields.finish();
  return read;
}

TEST(BookRequest, SurvivesItsFields) {
  const BookRequest request{.speech = {.seed = 7},
                            .lines = true,
                            .document = "upload",
                            .text_format = BookFormat::epub,
                            .cast = {{"Anna", "serena"}, {"Ben", "ryan"}},
                            .verify = false,
                            .verify_model = "whisper-small",
                            .takes = 5,
                            .edits = {{3, "New words.", 1}, {4, std::nullopt, 2}}};
  EXPECT_EQ(through_fields(request), request);
  const BookRequest plain{.speech = {.text = "Hi.", .seed = 7}};
  EXPECT_EQ(through_fields(plain), plain);
  EXPECT_FALSE(through_fields({.speech = plain.speech, .seeded = false}).seeded);
}

TEST(Fingerprint, FollowsWhatChangesAPieceAndNothingElse) {
  const ScratchFolder folder;
  const SpeechModel model{.family = SpeechModel::Family::qwen3_tts,
                          .path = folder.write("model/model.safetensors", "weights").parent_path()};
  const SpeechRequest request{.ref_audio = folder.write("me.wav", "a recording")};
  const auto changed = [&](const std::function<void(SpeechRequest&)>& change) {
    SpeechRequest other = request;
    change(other);
    return fingerprint(other, model);
  };
  const std::string first = fingerprint(request, model);
  folder.write("model/speech.wav", "no part of the model");
  EXPECT_EQ(first, changed([&](SpeechRequest& r) {
              r = {.text = "Hi.", .model = "alias", .ref_audio = folder.write("copy.wav", "a recording")};
              std::tie(r.device, r.format, r.speed, r.sample_rate) = std::tuple(kMetal, AudioFormat::mp3, 2, 8000);
            }));

  std::set<std::string> all = {first,
                               changed([&](auto& r) { r.ref_audio = folder.write("you.wav", "a recordinG"); }),
                               changed([](auto& r) { r.ref_text = "Words."; }),
                               changed([](auto& r) { r.voice = "ryan"; }),
                               changed([](auto& r) { r.language = "german"; }),
                               changed([](auto& r) { r.subtalker.top_k = 5; }),
                               changed([](auto& r) { r.quantize = Quantization::four_bits; })};
  folder.write("model/model.safetensors", "other weights");
  all.insert(fingerprint(request, model));
  EXPECT_EQ(all.size(), 8);
}

TEST(Fingerprint, OfAFileInTheHubsCacheOutlastsAnotherDownload) {
  const ScratchFolder folder;
  const auto downloaded = [&](const std::string& cache, char digit) {
    const fs::path link = folder.path() / cache / "voice.onnx";
    fs::create_symlink(folder.write(fs::path(cache) / "blobs" / std::string(64, digit), "weights"), link);
    return fingerprint(link);
  };
  const std::string first = downloaded("one", 'a');
  EXPECT_EQ(downloaded("two", 'a'), first);
  EXPECT_NE(downloaded("three", 'b'), first);
}

TEST(BookState, SurvivesItsFileOrIsRefused) {
  const ScratchFolder folder;
  const fs::path file = folder.path() / "job.lines";
  EXPECT_FALSE(load_state(file));
  const BookState state{.book = {"Title", "Author", {{"One", 0}}, {{"Two\n“2”.", "Two two.", "Anna", 0.5}}},
                        .lines = {{LineStatus::flagged, true, "a-0.flac", "ryan", 1.5, 3, true, "To.", "Wrong."}},
                        .times = {{0.5, 2, {{"Two", 0.5, 1, 0}}}}};
  save_state(state, file);
  EXPECT_EQ(load_state(file), state);
  fs::resize_file(file, fs::file_size(file) - 10);
  EXPECT_THAT(error_from(ErrorCode::io, [&] { load_state(file); }), testing::HasSubstr("damaged"));
}

}  // namespace
}  // namespace kinevox

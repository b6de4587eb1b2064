#include "jobs/book/piece_store.h"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "jobs/book/takes.h"
#include "support/scratch.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

auto saying(const std::string& audio, bool truncated = false) {
  return [=](int output) {
    write_all(output, audio, "a piece");
    return SpeechResult{.voice = "ryan", .engine = "torch", .duration = 1.5, .truncated = truncated};
  };
}

class Pieces : public testing::Test {
 protected:
  // Of 10 kB, and last used so many hours ago.
  void add_old(const std::string& key, int hours) const {
    fs::path file = store.add(key, 0, saying(std::string(10'000, 'x'))).file;
    const auto then = fs::file_time_type::clock::now() - std::chrono::hours(hours);
    fs::last_write_time(file, then);
    fs::last_write_time(file.replace_extension(".json"), then);
  }

  bool has(const std::string& key) const { return fs::exists(store.folder() / (key + "-0.flac")); }

  // Take N's audio is its number. The listener finds `mismatches[N]` wrong with it.
  ChosenTake choose(const std::vector<double>& mismatches, const std::string& checker = "whisper") {
    const auto say = [&](int take, int output) {
      said.push_back(take);
      if (take == given_up) throw Error({.code = ErrorCode::generation_failed});
      return saying(std::to_string(take), /*truncated=*/take == runaway)(output);
    };
    const auto check = [&](const fs::path& audio) {
      const int take = checked.emplace_back(std::stoi(read_file(audio)));
      Verdict verdict{.heard = "over", .mismatch = mismatches.at(take), .words = {{"over", 0.25, 0.5, 3}}};
      if (verdict.mismatch > 0) verdict.faults = {{SpeechFault::Kind::dropped, "the hill"}};
      return verdict;
    };
    return choose_take(store, {"line", static_cast<int>(mismatches.size()), say, checker, check});
  }

  ScratchFolder folder;
  PieceStore store{folder.path() / "pieces", 1'000'000};
  PieceStore::Hold made_the_folder{store, {}};
  std::vector<int> said, checked;
  int runaway = -1, given_up = -1;
};

TEST_F(Pieces, AreFoundByAnotherStoreWithTheirRecord) {
  store.add("a", 0, saying("sound"));
  const std::optional<StoredPiece> found = PieceStore(store.folder(), 0).find("a", 0);
  ASSERT_TRUE(found);
  EXPECT_EQ(read_file(found->file), "sound");
  EXPECT_EQ(found->said, (SpeechResult{.voice = "ryan", .engine = "torch", .duration = 1.5}));
  EXPECT_FALSE(store.find("a", 1));
  EXPECT_EQ(fs::status(store.folder()).permissions(), fs::perms::owner_all);
}

TEST_F(Pieces, ThatFailLeaveNothing) {
  const auto fail = [](int output) -> SpeechResult {
    write_all(output, "half", "a piece");
    throw Error({.code = ErrorCode::cancelled});
  };
  error_from(ErrorCode::cancelled, [&] { store.add("a", 0, fail); });
  EXPECT_EQ(store.census().kept.pieces, 0);
}

TEST_F(Pieces, ThatAreDamagedAreAbsentAndCanBeReplaced) {
  const std::vector<std::pair<const char*, const char*>> damages = {
      {"a-0.flac", "soune"}, {"a-0.flac", ""}, {"a-0.json", "{\"digest\""}, {"a-0.json", "[]"}};
  for (const auto& [name, content] : damages) {
    EXPECT_EQ(read_file(store.add("a", 0, saying("sound")).file), "sound");
    ASSERT_TRUE(store.find("a", 0));
    folder.write(fs::path("pieces") / name, content);
    EXPECT_FALSE(store.find("a", 0)) << name << content;
  }
}

TEST_F(Pieces, AreNotReplacedByAJobThatFinishesLater) {
  const StoredPiece piece = store.add("a", 0, [&](int output) {
    store.add("a", 0, saying("first"));
    return saying("second")(output);
  });
  EXPECT_EQ(read_file(piece.file), "first");
}

TEST_F(Pieces, ThatWereUsedLongestAgoAreEvicted) {
  add_old("a", 4);
  add_old("b", 3);
  add_old("c", 2);
  add_old("d", 1);
  ASSERT_TRUE(store.find("a", 0));
  const PieceCensus census = store.trim(25'000);
  EXPECT_THAT((std::array{has("a"), has("b"), has("c"), has("d")}), ElementsAre(true, false, false, true));
  EXPECT_EQ(census.deleted.pieces, 2);
  EXPECT_EQ(census.kept.bytes, store.census().kept.bytes);
}

TEST_F(Pieces, AreEvictedWhileAJobAddsMore) {
  add_old("old", 1);
  const PieceStore::Hold hold(store, std::array<std::string, 1>{"new"});
  store.add("new", 0, saying(std::string(17 << 20, 'x')));
  EXPECT_FALSE(has("old"));
  EXPECT_TRUE(has("new"));
}

TEST_F(Pieces, OfAnotherProcessAreSafeUntilItDies) {
  std::array<int, 2> ready{};
  ASSERT_EQ(::pipe(ready.data()), 0);
  const Descriptor reader(ready[0]), writer(ready[1]);
  const pid_t child = ::fork();
  if (child == 0) {
    const PieceStore::Hold hold(store, std::array<std::string, 2>{"a", "b"});
    write_all(writer.get(), "!", "the pipe");
    ::pause();
    ::_exit(0);
  }
  char sign = 0;
  EXPECT_EQ(::read(reader.get(), &sign, 1), 1);
  for (const char* key : {"a", "b", "c"}) add_old(key, 1);
  store.add("a", 2, saying("a later take"));
  const PieceCensus held = store.trim(0);
  ::kill(child, SIGKILL);
  ::waitpid(child, nullptr, 0);

  EXPECT_EQ(held.in_use.pieces, 3);
  EXPECT_EQ(held.deleted.pieces, 1);
  EXPECT_EQ(store.trim(0).deleted.pieces, 3);
  EXPECT_EQ(std::distance(fs::directory_iterator(store.folder() / "running"), {}), 1);
}

TEST_F(Pieces, AreTakenUntilOnePasses) {
  const ChosenTake chosen = choose({0.5, 0, 0});
  EXPECT_EQ(read_file(chosen.piece.file), "1");
  EXPECT_EQ(chosen.problem, "");
  EXPECT_THAT(said, ElementsAre(0, 1));
}

TEST_F(Pieces, ThatAllFailGiveTheNearestAndCostNothingTheNextTime) {
  for (const int made : {3, 0}) {
    const ChosenTake chosen = choose({0.5, 0.2, 0.4});
    EXPECT_EQ(read_file(chosen.piece.file), "1");
    EXPECT_EQ(chosen.problem, "The voice dropped \"the hill\".");
    EXPECT_THAT(chosen.piece.check->words, ElementsAre(TimedWord{"over", 0.25, 0.5, 3}));
    EXPECT_EQ(chosen.made, made);
  }
  EXPECT_EQ(choose({0.5, 0.2, 0.4, 0}).problem, "");
  EXPECT_THAT(said, ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(checked, ElementsAre(0, 1, 2, 3));
}

TEST_F(Pieces, AreCheckedAgainOnlyByAnotherListener) {
  EXPECT_FALSE(choose({0.5}, /*checker=*/"").piece.check);
  EXPECT_NE(choose({0.5}, "tiny").problem, "");
  EXPECT_EQ(choose({0.5}, /*checker=*/"").problem, "");
  EXPECT_EQ(choose({0}, "base").problem, "");
  EXPECT_THAT(said, ElementsAre(0));
  EXPECT_THAT(checked, ElementsAre(0, 0));
}

TEST_F(Pieces, ThatTheModelGivesUpOnAreAnErrorOnlyIfNoTakeIsLeft) {
  given_up = 0;
  error_from(ErrorCode::generation_failed, [&] { choose({0}); });
  EXPECT_EQ(read_file(choose({0, 0.5}).piece.file), "1");
  given_up = 2;
  EXPECT_EQ(read_file(choose({0.9, 0.5, 0}).piece.file), "1");
}

TEST_F(Pieces, ThatDoNotStopFailWithNoCheckAndAreTheLastChoice) {
  runaway = 0;
  EXPECT_THAT(choose({0}, /*checker=*/"").problem, HasSubstr("did not stop"));
  EXPECT_EQ(read_file(choose({0, 0.9}).piece.file), "1");
  EXPECT_THAT(checked, ElementsAre(1));
}

}  // namespace
}  // namespace kinevox

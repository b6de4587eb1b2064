#include "base/config.h"

#include <gmock/gmock.h>

#include "support/scratch.h"

namespace kinevox {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const Config kConfig = Config::parse(
    R"({"net": {"width": 64, "eps": 1e-6, "act": "silu", "bias": true, "rates": [8, 5], "window": null},
        "zero": 0, "half": 0.5, "huge": 4294967297, "mixed": [1, "2"]})",
    "config.json");

TEST(Config, ReadsEachType) {
  const Config net = kConfig["net"];
  EXPECT_EQ(net["width"].size(), 64);
  EXPECT_EQ(net["width"].as<double>(), 64);
  EXPECT_EQ(net["eps"].as<double>(), 1e-6);
  EXPECT_EQ(net["act"].as<std::string>(), "silu");
  EXPECT_TRUE(net["bias"].as<bool>());
  EXPECT_THAT(net["rates"].as<std::vector<int>>(), ElementsAre(8, 5));
  EXPECT_THAT(net.keys(), ElementsAre("act", "bias", "eps", "rates", "width", "window"));
}

TEST(Config, WhatIsAbsentOrNullTakesItsFallback) {
  EXPECT_EQ(kConfig["net"]["window"].size_or(72), 72);
  EXPECT_EQ(kConfig["no"]["such"].value_or(3), 3);
  EXPECT_EQ(kConfig["zero"].value_or(3), 0);
  EXPECT_TRUE(kConfig["no"].keys().empty());
}

TEST(Config, AMemberOutlivesItsDocument) {
  const Config member = Config::parse(R"({"a": {"b": 2}})", "f")["a"];
  EXPECT_EQ(member["b"].as<int>(), 2);
}

TEST(Config, AnErrorNamesFileKeyAndValue) {
  const auto error = [](const std::function<void()>& action) { return error_from(ErrorCode::bad_model, action); };
  EXPECT_THAT(error([] { kConfig["net"]["depth"].size(); }), HasSubstr("config.json lacks net.depth"));
  EXPECT_THAT(error([] { kConfig["net"]["act"].value_or(1); }), HasSubstr(R"(net.act = "silu")"));
  EXPECT_THAT(error([] { kConfig["half"].as<int>(); }), HasSubstr("not a whole number"));
  EXPECT_THAT(error([] { kConfig["huge"].as<int>(); }), HasSubstr("huge = 4294967297"));
  EXPECT_THAT(error([] { kConfig["zero"].size(); }), HasSubstr("not a possible size"));
  EXPECT_THAT(error([] { kConfig["mixed"].as<std::vector<int>>(); }), HasSubstr("list of whole numbers"));
  EXPECT_THAT(error([] { kConfig["zero"]["x"]; }), HasSubstr("where an object belongs"));
}

TEST(Config, AnErrorDoesNotFollowAValueToAnyDepth) {
  const Config deep = Config::parse(R"({"a": )" + std::string(400'000, '[') + std::string(400'000, ']') + "}", "f");
  EXPECT_THAT(error_from(ErrorCode::bad_model, [&] { deep["a"].size(); }), HasSubstr("a = (a long value)"));
}

TEST(Config, LoadsAFileAsWindowsSavesItAndRefusesADamagedOne) {
  const ScratchFolder folder;
  EXPECT_EQ(Config::load(folder.write("bom.json", "\xEF\xBB\xBF{\r\n\"a\": 1\r\n}\r\n"))["a"].as<int>(), 1);
  for (const char* text : {"", R"({"a": )", "[1]", "<html>"}) {
    EXPECT_THAT(error_from(ErrorCode::bad_model, [&] { Config::load(folder.write("bad.json", text)); }),
                HasSubstr("bad.json is damaged"));
  }
  EXPECT_THAT(error_from(ErrorCode::bad_model, [&] { Config::load(folder.path() / "no.json"); }),
              HasSubstr("no.json is missing"));
}

}  // namespace
}  // namespace kinevox

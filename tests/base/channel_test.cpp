#include "base/channel.h"

#include <fcntl.h>
#include <gtest/gtest.h>

#include <thread>

#include "support/scratch.h"

namespace kinevox {
namespace {

TEST(Channel, KeepsMessagesWholeAndInOrder) {
  auto ends = Channel::open();
  const std::vector<std::string> messages = {"first", "", std::string("a\0b", 3), std::string(3'000'000, 'x'), "last"};
  const std::jthread sender([&] {
    const Channel end = std::move(ends.first);
    for (const std::string& message : messages) end.send(message);
  });
  std::vector<std::string> received;
  while (const auto message = ends.second.receive()) received.push_back(message->bytes);
  EXPECT_TRUE(received == messages);
}

TEST(Channel, AFileArrivesWithItsOwnMessage) {
  const ScratchFolder folder;
  const auto [near, far] = Channel::open();
  near.send("before");
  near.send("with", open_file(folder.path() / "file", O_WRONLY | O_CREAT).get());
  near.send("after");

  EXPECT_FALSE(far.receive().value().file);
  write_all(far.receive().value().file.get(), "written", "the file");
  EXPECT_FALSE(far.receive().value().file);
  EXPECT_EQ(read_file(folder.path() / "file"), "written");
}

TEST(Channel, AClosedEndIsNoticedAndHalfAMessageIsNone) {
  auto [near, far] = Channel::open();
  write_all(far.descriptor(), std::string_view("\x09\0\0\0\0\0\0\0half", 12), "the socket");
  far = Channel(Descriptor());
  EXPECT_TRUE(near.wait(0));
  EXPECT_FALSE(near.receive());
  EXPECT_FALSE(near.send("anyone?"));
}

TEST(Channel, AnEndThatStopsSendingStillReceives) {
  const auto [near, far] = Channel::open();
  near.send("last");
  near.stop_sending();
  EXPECT_EQ(far.receive().value().bytes, "last");
  EXPECT_FALSE(far.receive());
  EXPECT_FALSE(near.wait(0.01));
  far.send("answer");
  EXPECT_EQ(near.receive().value().bytes, "answer");
}

}  // namespace
}  // namespace kinevox

#include "server/http/listener.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <list>
#include <system_error>
#include <thread>

#include "base/platform.h"
#include "base/sockets.h"
#include "server/http/exchange.h"

namespace kinevox::http {
namespace {

constexpr double kLingerSeconds = 10;
constexpr double kAcceptPauseSeconds = 0.1;
constexpr double kStalledSeconds = 1;  // A request held up for longer may lose its place in a full server.

// Wakes a poll(): its descriptor is readable from raise() until clear().
class Wakeup {
 public:
  int descriptor() const { return ends_.first.get(); }

  void raise() const { ::send(ends_.second.get(), "!", 1, MSG_NOSIGNAL); }

  void clear() const {
    std::array<char, 256> bytes;
    while (::recv(descriptor(), bytes.data(), bytes.size(), 0) == std::ssize(bytes)) continue;
  }

 private:
  std::pair<Descriptor, Descriptor> ends_ = open_socket_pair(Blocking::no);
};

Settings fit_to_machine(Settings settings) {
  settings.max_connections = affordable_connections(settings.max_connections);
  if (settings.spool_folder.empty()) settings.spool_folder = std::filesystem::temp_directory_path();
  return settings;
}

struct Client {
  enum class State { waiting, served, lingering, closed };

  Client(Descriptor socket, int stopping, const Settings& settings)
      : connection(std::move(socket), stopping, settings) {}

  Connection connection;
  State state = State::waiting;
  Clock::time_point deadline;  // While it waits or lingers.

  // While it is served.
  std::thread thread;
  std::atomic<bool> answered = false;
  Ending ending = Ending::close;
  bool has_place = false;  // It counts towards the limit on requests.
};

using State = Client::State;

}  // namespace

class Listener::Loop {
 public:
  Loop(Settings settings, Routes routes, Port port)
      : site_{fit_to_machine(std::move(settings)), std::move(routes)},
        port_(std::move(port)),
        thread_([this] { run(); }) {}

  ~Loop() { stopping_.raise(); }

  const Port& port() const { return port_; }

 private:
  void run() {
    while (turn()) continue;
    port_.socket = Descriptor();
    for (Client& client : clients_) client.connection.request_stop();
    for (Client& client : clients_) {
      if (client.thread.joinable()) client.thread.join();
    }
  }

  // Waits for something to happen, and deals with it. False once the server is stopping.
  bool turn() {
    const bool accepting = Clock::now() >= accept_from_;
    Clock::time_point deadline = accepting ? Clock::time_point::max() : accept_from_;
    std::vector<pollfd> watched = {{stopping_.descriptor(), POLLIN}, {answered_.descriptor(), POLLIN}};
    watched.push_back({accepting ? port_.socket.get() : -1, POLLIN});
    for (const Client& client : clients_) {
      const Connection& connection = client.connection;
      if (client.state == State::served) {
        watched.push_back({connection.stop().stop_requested() ? -1 : connection.socket(), platform::kPeerClosed});
      } else {
        watched.push_back({connection.socket(), POLLIN});
        deadline = std::min(deadline, client.deadline);
      }
    }
    platform::poll_sockets(watched, milliseconds_until(deadline));
    if (watched[0].revents != 0) return false;
    if (watched[1].revents != 0) answered_.clear();

    const Clock::time_point now = Clock::now();
    for (auto event = watched.begin() + 3; Client & client : clients_) {
      if ((event++)->revents != 0) hear(client);
      if (client.answered) finish(client);
      if (client.state != State::served && client.deadline <= now) client.state = State::closed;
    }
    clients_.remove_if([](const Client& client) { return client.state == State::closed; });
    if (watched[2].revents != 0) accept();
    return true;
  }

  // One a turn, so that a flood cannot push out a client before its request has been looked at.
  void accept() {
    if (std::ssize(clients_) >= site_.settings.max_connections && !close_idlest()) return pause_accepting();
    Descriptor socket = accept_socket(port_.socket);
    if (socket) return await_request(clients_.emplace_back(std::move(socket), stopping_.descriptor(), site_.settings));
    const bool exhausted = errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM;
    if (exhausted && !close_idlest()) pause_accepting();
  }

  void pause_accepting() {
    drop_most_stalled();
    accept_from_ = seconds_from_now(kAcceptPauseSeconds);
  }

  // The one that would have been closed first anyway.
  bool close_idlest() {
    const auto idlest = std::ranges::min_element(clients_, {}, [](const Client& client) {
      return client.state == State::served ? Clock::time_point::max() : client.deadline;
    });
    if (idlest == clients_.end() || idlest->state == State::served) return false;
    clients_.erase(idlest);
    return true;
  }

  bool drop_most_stalled() {
    Client* worst = nullptr;
    Clock::time_point earliest = seconds_from_now(-kStalledSeconds);
    for (Client& client : clients_) {
      const Clock::time_point since = client.connection.stalled_since();
      if (client.state != State::served || since >= earliest) continue;
      worst = &client;
      earliest = since;
    }
    if (worst == nullptr) return false;
    worst->connection.drop();
    worst->has_place = false;
    return true;
  }

  void await_request(Client& client) {
    client.state = State::waiting;
    client.deadline = seconds_from_now(site_.settings.read_seconds);
    if (client.connection.buffered().empty()) client.connection.release_buffer();
    if (head_size(client.connection.buffered()) > 0) serve(client);
  }

  void hear(Client& client) {
    Connection& connection = client.connection;
    if (client.state == State::served) return connection.request_stop();
    const std::size_t seen = connection.buffered().size();
    if (!connection.receive()) {
      client.state = State::closed;
    } else if (client.state == State::lingering) {
      connection.release_buffer();
    } else if (head_size(connection.buffered(), seen) > 0) {
      serve(client);
    }
  }

  void serve(Client& client) {
    client.has_place = std::ranges::count(clients_, true, &Client::has_place) < site_.settings.max_connections / 2;
    if (!client.has_place) client.has_place = drop_most_stalled();
    try {
      client.thread = std::thread([this, &client, full = !client.has_place] {
        client.ending = exchange(client.connection, site_, full);
        client.answered = true;
        answered_.raise();
      });
      client.state = State::served;
    } catch (const std::system_error&) {  // The system has no more threads.
      client.state = State::closed;
      drop_most_stalled();
    }
  }

  void finish(Client& client) {
    client.thread.join();
    client.answered = false;
    client.has_place = false;
    if (client.ending == Ending::keep_alive) return await_request(client);
    client.state = client.ending == Ending::linger ? State::lingering : State::closed;
    client.deadline = seconds_from_now(kLingerSeconds);
    if (client.state == State::lingering) ::shutdown(client.connection.socket(), SHUT_WR);
  }

  const Site site_;
  Port port_;
  const Wakeup stopping_;
  const Wakeup answered_;
  std::list<Client> clients_;
  Clock::time_point accept_from_;
  std::jthread thread_;
};

Port claim_port(const Settings& settings) {
  const Access checked(settings);
  return open_port(settings);
}

Listener::Listener(Settings settings, Routes routes, Port port)
    : loop_(std::make_unique<Loop>(std::move(settings), std::move(routes), std::move(port))) {}

Listener::~Listener() = default;

int Listener::port() const { return loop_->port().number; }

std::string Listener::url() const { return loop_->port().url; }

}  // namespace kinevox::http

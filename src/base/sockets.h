// Stream sockets that no child process inherits.
#pragma once

#include <utility>

#include "base/files.h"

namespace kinevox {

enum class Blocking { yes, no };

// Two connected local ends.
std::pair<Descriptor, Descriptor> open_socket_pair(Blocking blocking = Blocking::yes);

// socket(2), which fails likewise.
Descriptor open_socket(int family, Blocking blocking);

// accept(2), which fails likewise. `listener` must not block, and the new socket does not.
Descriptor accept_socket(const Descriptor& listener);

// Ends both directions, also for other holders of this end, and wakes the threads that wait on it.
void shut_down(const Descriptor& socket);

}  // namespace kinevox

// Files that are published in a git repository on GitHub. Its API lists each with its size and git's id for it, which
// is also how the hub names a small file, so they are downloaded, checked and cached in the same way.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hub/remote.h"

namespace kinevox {

// Such a repository is called github.com/OWNER/NAME, which no hub id can be.
bool is_on_github(std::string_view repository);

// The files of one folder at one commit. There is at least one.
std::vector<RemoteFile> list_on_github(HttpClient& http, const std::string& repository, const std::string& commit,
                                       const std::string& folder);

}  // namespace kinevox

// A request whose `voice` may be a saved one, as models take it.
#pragma once

#include <optional>
#include <string>

#include "base/held_file.h"
#include "jobs/models.h"
#include "jobs/voices/store.h"
#include "jobs/worker_lost.h"
#include "request/speech.h"

namespace kinevox {

class VoicedRequest {
 public:
  // Refuses what cannot go with a saved voice. `given` must outlive this.
  VoicedRequest(const Models& models, const SpeechRequest& given);

  // Of the saved voice, if it is one.
  std::optional<std::string> name() const { return saved_ ? std::optional(saved_->voice.name) : std::nullopt; }

  // Calls `work` with a request that has the voice's recording in place of its name. Errors come back in the caller's
  // own terms, with no path.
  template <class Work>
  auto run(const Work& work) const {
    try {
      return work(cloning_ ? *cloning_ : given_);
    } catch (const WorkerLost&) {
      throw;
    } catch (const Error& error) {
      if (std::optional<Error> better = reworded(error)) throw *std::move(better);
      throw;
    }
  }

 private:
  std::optional<Error> reworded(const Error& error) const;

  const SpeechRequest& given_;
  std::optional<OpenVoice> saved_;
  std::optional<HeldFile> recording_;
  std::optional<SpeechRequest> cloning_;
};

}  // namespace kinevox

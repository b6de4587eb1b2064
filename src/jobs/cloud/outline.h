// What a request for the cloud will make, from the request and its files. Nothing leaves the machine.
#pragma once

#include <stop_token>

#include "jobs/video_service.h"

namespace kinevox {

// Refuses what would be paid for in vain. The length is the service's to decide, so the frames are an estimate.
VideoOutline outline_in_cloud(Runtime& runtime, const VideoRequest& request, const std::stop_token& stop);

// Of a clip, as far as its rate and duration tell.
VideoFormat format_of(const MediaInfo& clip);

// Whether a local job failed for lack of memory or of a device.
bool is_beyond_this_machine(const Error& error);

// Adds the cloud to the remedy of a local job's error, if the cloud does such work.
Error offering_cloud(const Error& error, const VideoRequest& request);

}  // namespace kinevox

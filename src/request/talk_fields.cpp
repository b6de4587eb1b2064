#include "request/talk_fields.h"

#include <nlohmann/json.hpp>

#include "request/captions.h"
#include "request/clip_fields.h"
#include "request/video_fields.h"

namespace kinevox {

TalkRequest read_talk_request(Fields& fields, const PathOfUpload& path_of) {
  TalkRequest request{.video = read_clip_fields(fields, path_of)};
  VideoRequest& video = request.video;
  read_scene_fields(fields, path_of, video);
  request.subtitles =
      fields.word("subtitles", [](std::string_view name) { return parse_caption_unit(name, "subtitles"); });
  if (const auto text = fields.get<std::string>("text")) {
    request.speech = {.text = *text,
                      .model = fields.word("speech_model"),
                      .voice = fields.word("voice"),
                      .language = fields.word("language"),
                      .seed = video.seed,
                      .device = video.device,
                      .engine = video.engine,
                      .speed = fields.get<double>("speed").value_or(1)};
    return request;
  }
  for (const char* name : {"voice", "speech_model", "language", "speed"}) {
    fields.refuse(name, "This is for making speech, and there is no text to say.", "Give 'text', or leave it out.");
  }
  return request;
}

nlohmann::ordered_json to_fields(const TalkRequest& request, const UploadOfPath& upload_of) {
  nlohmann::ordered_json fields = to_fields(request.video, upload_of);
  fields["kind"] = "talk";
  if (request.subtitles) fields["subtitles"] = to_string(*request.subtitles);
  if (const auto& speech = request.speech) {
    fields["text"] = speech->text;
    if (speech->voice) fields["voice"] = *speech->voice;
    if (speech->model) fields["speech_model"] = *speech->model;
    if (speech->language) fields["language"] = *speech->language;
    fields["speed"] = speech->speed;
  }
  return fields;
}

}  // namespace kinevox

// A job as it is stored: the JSON of all that has no column of its own. Its names are part of the queue's format.
#pragma once

#include <string>
#include <string_view>

#include "jobs/job.h"

namespace kinevox {

std::string encode_record(const Job& job);

// False, with `job` as it was, if the record is damaged.
bool decode_record(std::string_view record, Job& job);

// Makes a job whose record or request is unreadable say so. One that has ended keeps its status, and so its file.
void mark_unreadable(Job& job);

bool is_json(std::string_view text);

// What a kind or an extension may be: up to 32 lower-case letters, digits and underscores.
bool is_plain_word(std::string_view text);

}  // namespace kinevox

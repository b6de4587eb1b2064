# cmake -DFOLDER=web -DFILES="index.html;..." -DOUTPUT=files.cpp -P Embed.cmake defines server/studio/files.h.
set(entries "")
foreach(name IN LISTS FILES)
  file(READ ${FOLDER}/${name} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND entries "      {\"${name}\", \"${bytes}\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"server/studio/files.h\"

const std::map<std::string_view, std::string_view>& kinevox::studio::files() {
  static const std::map<std::string_view, std::string_view> all = {
${entries}  };
  return all;
}
")

# The flame graph page's files, as arrays. Its scripts share one scope, and main.js comes last.
function(perch_embed_web name)
  set(output ${PROJECT_BINARY_DIR}/generated/${name}.c)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/src/view/flame/web/ OUTPUT_VARIABLE inputs)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DOUTPUT=${output} "-DINPUTS=${inputs}" -P
            ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${inputs} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    VERBATIM)
  target_sources(perch_core PRIVATE ${output})
endfunction()

perch_embed_web(flame_page_markup page.html)
perch_embed_web(flame_page_style page.css)
perch_embed_web(flame_page_script dom.js format.js data.js cost.js sums.js frames.js palette.js
                graph.js timeline.js table.js details.js figures.js comparison.js settings.js main.js)

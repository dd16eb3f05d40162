/* What comes before main on Windows: arguments in UTF-8, and streams that change no byte. */
#include "base/text.h"
#include "os/windows/command_line.h"
#include "os/windows/relay.h"
#include "sampler/windows/guardian.h"

#include <fcntl.h>
#include <io.h>
#include <stdio.h>

int main(int argc, char **argv);
int wmain(void);

int wmain(void) {
    string_vec words = {0};
    command_line_words(&words);
    if (words.count == 3 && text_equal(words.items[1], GUARDIAN_WORD))
        return guardian_main(words.items[2]);
    for (int fd = 0; fd <= 2; fd++)
        _setmode(fd, _O_BINARY);
    relay_start();
    vec_push(&words, NULL);
    int status = main((int)words.count - 1, words.items);
    string_vec_free(&words);
    return status;
}

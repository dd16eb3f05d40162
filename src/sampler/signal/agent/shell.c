/* system and popen start their shell from within the C library, out of the agent's reach. So that
 * shell is told to become another, which has the agent and runs the command. */
#include "sampler/signal/agent/agent.h"

#include <fcntl.h>
#include <paths.h>
#include <sys/mman.h>

/* The kernel takes no longer argument. */
enum { SCRIPT_SIZE = 128 * 1024, QUOTED_SIZE = 4, FIXED_TEXT_SIZE = 512 };

static char *append_quoted(char *end, const char *text) {
    for (*end++ = '\''; *text; text++)
        end = append_text(end, *text == '\'' ? "'\\''" : (char[]){*text, '\0'});
    return append_text(end, "'");
}

static void write_script(char *end, const char *command) {
    end = append_text(end, "export LD_PRELOAD=\"${LD_PRELOAD+$LD_PRELOAD:}");
    end = append_text(append_text(end, agent.area->agent_path), "\" " AREA_VARIABLE "=");
    end = append_text(append_text(end, agent.area->area_path), "; exec " _PATH_BSHELL " -c ");
    append_text(append_quoted(end, command), " sh");
}

/* NULL if the command is to run as it is. */
static char *begin_script(const char *command) {
    if (!command || strlen(command) * QUOTED_SIZE + FIXED_TEXT_SIZE > SCRIPT_SIZE ||
        !launch_approve(AT_FDCWD, _PATH_BSHELL, environ, true))
        return NULL;
    long address = raw_call(SYS_mmap, 0, SCRIPT_SIZE, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (address < 0) {
        launch_settle();
        return NULL;
    }
    write_script((char *)address, command);
    return (char *)address;
}

static void end_script(char *script) {
    if (script)
        raw_call(SYS_munmap, script, SCRIPT_SIZE);
}

EXPORTED int system(const char *command) {
    char *script = begin_script(command);
    mask_expose(true);
    int status = originals()->system(script ? script : command);
    mask_expose(false);
    end_script(script);
    return status;
}

EXPORTED FILE *popen(const char *command, const char *mode) {
    char *script = begin_script(command);
    mask_expose(true);
    FILE *stream = originals()->popen(script ? script : command, mode);
    mask_expose(false);
    end_script(script);
    return stream;
}

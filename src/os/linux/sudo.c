#include "os/linux/sudo.h"

#include "base/text.h"

#include <unistd.h>

bool user_ran_sudo(uid_t user) {
    const char *text = getenv("SUDO_UID");
    uint64_t id;
    return geteuid() == 0 && text && text_to_u64(text, &id) && id == user;
}

#include "os/windows/win32.h"

#include <sddl.h>

SECURITY_ATTRIBUTES security_for_user(void) {
    SECURITY_ATTRIBUTES security = {sizeof security};
    union {
        TOKEN_USER token;
        char room[sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE];
    } user;
    HANDLE token = NULL;
    DWORD size;
    char *id = NULL;
    if (OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token) &&
        GetTokenInformation(token, TokenUser, &user, sizeof user, &size) &&
        ConvertSidToStringSidA(user.token.User.Sid, &id)) {
        char *rules = xasprintf("D:P(A;;FA;;;%s)", id);
        ConvertStringSecurityDescriptorToSecurityDescriptorA(rules, SDDL_REVISION_1,
                                                             &security.lpSecurityDescriptor, NULL);
        free(rules);
    }
    LocalFree(id);
    handle_close(token);
    return security;
}

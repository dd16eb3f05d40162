/* A console shows bytes by a code page, which it shares with the profiled command and which is
 * seldom UTF-8. So what perch prints to a console goes through a pipe to a thread that writes it as
 * UTF-16. The handles of GetStdHandle remain the console's. */
#ifndef PERCH_OS_WINDOWS_RELAY_H
#define PERCH_OS_WINDOWS_RELAY_H

/* Lasts until perch exits. Does nothing for streams that are no console. */
void relay_start(void);

#endif

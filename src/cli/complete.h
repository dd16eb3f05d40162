/* What the shells' completion scripts ask: the words that may stand at the cursor. */
#ifndef PERCH_CLI_COMPLETE_H
#define PERCH_CLI_COMPLETE_H

#include "cli/command.h"

/* `words` follow "perch" and end in NULL; the last is the one being typed. The first line that is
 * printed has a kind, a tab and a detail:
 *
 *   words HEAD     Each further line is what may follow HEAD in that word, a tab, and its meaning.
 *   files HEAD     A file's name follows HEAD.
 *   folders HEAD   A folder's does.
 *   command N      Another command line begins at word N, where "perch" is word 0.
 */
void complete_words(const struct command *const *commands, size_t count, char **words);

#endif

/* Where a recording goes: into one file, or into a series of pieces that are kept, pushed or both.
 */
#ifndef PERCH_CLI_RECORD_FILES_H
#define PERCH_CLI_RECORD_FILES_H

#include "cli/record.h"

struct record_files;

/* `settings` must outlive it. */
struct record_files *record_files_open(const struct record_settings *settings, struct error *error);
/* Removes what was never published. Accepts NULL. */
void record_files_free(struct record_files *files);

/* What is being written now. */
FILE *record_files_stream(const struct record_files *files);
/* To be called once there is something to record: the earlier recording makes way. */
bool record_files_publish(struct record_files *files, struct error *error);
/* Has the session complete a piece and go on in the next. */
bool record_files_rotate(struct record_files *files, struct session *session, struct error *error);
/* To be called once the session has finished. */
bool record_files_close(struct record_files *files, struct error *error);
/* Gives what is still to be pushed its last chance; a signal that asks to stop cuts that short. */
void record_files_finish_push(struct record_files *files, struct interrupts *interrupts);

/* The path of the piece that was completed last, or NULL. */
const char *record_files_last_piece(const struct record_files *files);
/* Tells the user what was written, and what to run next. */
void record_files_summarise(const struct record_files *files);

#endif

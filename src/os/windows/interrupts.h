#ifndef PERCH_OS_WINDOWS_INTERRUPTS_H
#define PERCH_OS_WINDOWS_INTERRUPTS_H

/* The name, for a pid, of the event that asks that perch to stop as Ctrl-C does. */
#define STOP_EVENT_FORMAT "Local\\perch-stop-%lu"

#endif

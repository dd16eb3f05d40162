/* The few T-Kernel calls that the demo's scheduler offers. This is not T-Kernel. */
#ifndef DEMO_TK_TKERNEL_H
#define DEMO_TK_TKERNEL_H

#include <stddef.h>

#define USE_OBJECT_NAME 1
#define OBJECT_NAME_LENGTH 8

typedef int INT, ID, ER, PRI, SZ;
typedef unsigned UINT, ATR, RELTIM;
typedef unsigned char UB;
typedef void (*FP)();

enum { E_OK = 0, E_PAR = -17, E_LIMIT = -34, E_OBJ = -41, E_NOEXS = -42 };
enum { TA_HLNG = 1, TA_STA = 2, TA_DSNAME = 0x40, TA_FPU = 0x1000, TPRI_RUN = 0 };
enum { TTS_RDY = 2, TTS_WAI = 4, TTS_DMT = 0x10 };

typedef struct {
    void *exinf;
    ATR tskatr;
    FP task;
    PRI itskpri;
    SZ stksz;
    UB dsname[OBJECT_NAME_LENGTH];
} T_CTSK;

typedef struct {
    void *exinf;
    ATR cycatr;
    FP cychdr;
    RELTIM cyctim, cycphs;
} T_CCYC;

typedef struct {
    void *ssp;
} T_CREGS;

ID tk_cre_tsk(const T_CTSK *description);
ER tk_sta_tsk(ID id, INT code);
ID tk_get_tid(void);
ER tk_dly_tsk(RELTIM milliseconds);
ER tk_rot_rdq(PRI priority);
ID tk_cre_cyc(const T_CCYC *description);

#endif

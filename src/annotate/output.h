#include "view/annotation.h"

#include "core/base/budget.h"

_Thread_local tsp_budget *tsp_thread_budget;

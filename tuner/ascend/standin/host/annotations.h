// The macros with which CANN marks declarations. None changes what the code does.
#pragma once

#define VAR_UNUSED __attribute__((unused))
#define ATTRIBUTED_DEPRECATED(replacement)
#define GE_FUNC_VISIBILITY
#define GE_FUNC_HOST_VISIBILITY
#define GE_FUNC_DEV_VISIBILITY
#define FMK_FUNC_HOST_VISIBILITY
#define FMK_FUNC_DEV_VISIBILITY
#define ASCENDC_EXTERN_C

#include "store/schema.h"

const char hone_schema_upkeep[] = "";

// What programs call without a declaration: the compiler's own hooks, then this library's.
// A fat binary's handle is its address.
void* __hipRegisterFatBinary(const void* wrapper);
void __hipUnregisterFatBinary(void* binary);
void __hipRegisterFunction(void* binary, const void* kernel, const char* name);
void __hipRegisterVar(void* binary, void* variable, const char* name);
void __hipRegisterManagedVar(void* binary, void** pointer, void* value, const char* name,
                             size_t bytes);

hipError_t __wavesweepNextCallback(uint64_t* call);
hipError_t __wavesweepExit(void);
hipError_t __wavesweepLacks(const char* name);

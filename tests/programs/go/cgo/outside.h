void c_outer(void);
void c_without_frame_pointer(void);
void c_call_back(void);
void c_call_back_from_thread(void);

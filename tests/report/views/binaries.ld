/* The code is at 0x1000 in the file, and at 0x5000 by its symbols. */
PHDRS {
	head PT_LOAD FILEHDR PHDRS;
	code PT_LOAD;
	note PT_NOTE;
	frames PT_GNU_EH_FRAME;
}
SECTIONS {
	. = SIZEOF_HEADERS;
	.note.gnu.build-id : { *(.note.gnu.build-id) } :head :note
	.eh_frame_hdr : { *(.eh_frame_hdr) } :head :frames
	.eh_frame : { *(.eh_frame) } :head
	.text 0x5000 : { *(.text) } :code
	/DISCARD/ : { *(.note.*) }
}

import { versionTable } from "./kernel_versions.ts";

/** The helpers that only a sleepable program may call. */
export const SLEEPING_HELPERS = /^bpf_(copy_from_user(_task)?|ima_(inode|file)_hash)$/;

/** The types of map that a sleepable program may use. */
export const sleepableMapVersion = versionTable(`
  5.10: array hash lru_hash 5.12: array_of_maps hash_of_maps lru_percpu_hash percpu_array percpu_hash 5.13: ringbuf
  5.17: inode_storage sk_storage task_storage 6.1: user_ringbuf 6.2: cgrp_storage 6.9: arena queue stack
  6.19: insn_array 7.0: prog_array 7.2: lpm_trie rhash`);

/** The LSM hooks that take a sleepable program in Linux 7.2. A hook counts from 5.11 if it always did. */
export const sleepableHookVersion = versionTable(`
  5.11: bdev_alloc_security bdev_setintegrity bpf bpf_map bpf_map_create bpf_map_free bpf_prog bpf_prog_load
  bpf_token_capable bpf_token_cmd bpf_token_create bpf_token_free bprm_check_security bprm_committed_creds
  bprm_committing_creds bprm_creds_for_exec bprm_creds_from_file capget capset cred_prepare file_ioctl file_lock
  file_open file_post_open file_receive inode_create inode_free_security inode_getattr inode_getxattr inode_mknod
  inode_need_killpriv inode_post_setxattr inode_readlink inode_rename inode_rmdir inode_setattr inode_setxattr
  inode_symlink inode_unlink kernel_module_request kernfs_init_security mmap_file netlink_send path_notify
  release_secctx sb_alloc_security sb_eat_lsm_opts sb_kern_mount sb_mount sb_remount sb_set_mnt_opts
  sb_show_options sb_statfs sb_umount settime socket_accept socket_bind socket_connect socket_create
  socket_getpeername socket_getpeersec_dgram socket_getsockname socket_getsockopt socket_listen socket_post_create
  socket_recvmsg socket_sendmsg socket_shutdown socket_socketpair syslog task_alloc task_prctl task_setscheduler
  userns_create 6.8: path_chmod path_chown path_link path_mkdir path_rename path_rmdir path_symlink path_truncate
  path_unlink 6.9: kernel_read_file 6.15: inode_post_removexattr inode_removexattr`);

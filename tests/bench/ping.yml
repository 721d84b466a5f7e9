---
- name: The floor
  hosts: all
  become: true
  gather_facts: false
  tasks:
    - name: Ping
      ansible.builtin.ping:

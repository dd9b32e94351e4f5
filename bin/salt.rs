fn main() -> std::process::ExitCode {
    saltire_cli::salt::main()
}

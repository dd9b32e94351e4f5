fn main() -> std::process::ExitCode {
    saltire_cli::key::main()
}
